//go:build integration

package history_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/reports/dashboard"
	"github.com/preflight/preflight/reports/history"
	"github.com/preflight/preflight/reports/history/historytest"
)

func TestIntegrationFromAFailureToItsTrial(t *testing.T) {
	dir, commits := breakAgent(t)
	address := serve(t, filepath.Join(dir, ".preflight", "runs"), tokenVariable+"=open-sesame")
	get(t, address, "open-sesame")
	b := open(t, strings.Replace(address, "//", "//anyone:open-sesame@", 1))
	b.shows(".verdict", "The latest run failed", "1 of 2 scenarios failed")
	b.shows("#failing", "<i>", "at "+commits[1][:7], "last good "+commits[0][:7])
	b.shows("#trends", "Not known")
	b.expect(`!document.querySelector("i")`)
	b.photograph("few")

	b.click("#failing li > a")
	b.shows("#streak", commits[1][:7], commits[0][:7], "2 runs")
	b.expect(`[...document.querySelectorAll("#strip rect")].map(r => r.classList[0]).join() == "passed,failed,failed"`)
	// The report's own script draws the trial, so it must run in its sandbox.
	b.click("#results tbody a")
	b.shows("#trial h1", "failed", "books")
	b.expect(`origin == "null"`)
}

func TestIntegrationByKeyboard(t *testing.T) {
	runs := t.TempDir()
	historytest.Nights(t, runs, 30, 240)
	address := serve(t, runs)
	get(t, address, "")
	b := open(t, address)
	b.do(chromedp.KeyEvent(kb.Tab))
	b.expect(`document.activeElement.matches(".skip") && document.activeElement.getBoundingClientRect().top >= 0`)
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	b.shows(".pager", "1 to 100 of 240")
	b.click("[rel=next]")
	b.shows(".pager", "101 to 200 of 240")
	b.click("[type=search]")
	b.do(chromedp.KeyEvent("BOUNCES order=1]" + kb.Enter))
	b.expect(`document.querySelectorAll(".scenarios li").length == 1`)
	b.shows(".scenarios", "email_bounces[order=1]", "failed", "since 2025-01-22")
	b.click(".bar a[href^=runs]")
	b.shows("table", "unfinished", "80 not finished", "unknown")
}

func TestIntegrationLooks(t *testing.T) {
	const nights = 120
	index, now := history.Index{Runs: t.TempDir()}, historytest.Epoch.AddDate(0, 0, nights-1).Add(7*time.Hour)
	historytest.Nights(t, index.Runs, nights, 40)
	folders, _ := filepath.Glob(filepath.Join(index.Runs, "*"))
	for _, folder := range folders {
		testkit.Must(t, os.WriteFile(filepath.Join(folder, "report.html"), nil, 0o666))
	}
	waiting := historytest.Write(t, index.Runs, historytest.Run{Night: nights - 1, Scenarios: map[string]string{"large_refund": "-"}, Edit: historytest.Scheduled("staging")})
	testkit.Must(t, os.WriteFile(filepath.Join(waiting, "approvals.jsonl"), fmt.Appendf(nil,
		`{"ticket":"a","opened":{"scenario":"large_refund","tool":"issue_refund","args":{"order":"o-17","amount":4200},"policy":"over_limit","quorum":1,"via":"slack","expires":%q}}`+"\n",
		now.Add(3*time.Hour).Format(time.RFC3339)), 0o666))
	testkit.Must(t, index.Update(t.Context()))
	server := httptest.NewServer(dashboard.New(t.Context(), dashboard.Options{Index: index, Now: func() time.Time { return now }, Schedules: func() []dashboard.Schedule {
		return []dashboard.Schedule{
			{Name: "nightly", Next: now.Add(17 * time.Hour), LastRun: now.Add(-419 * time.Minute), LastSuccess: now.AddDate(0, 0, -12)},
			{Name: "staging", Next: now.Add(17 * time.Hour), Running: true},
		}
	}}))
	t.Cleanup(server.Close)
	b := open(t, server.URL)
	b.shows("#approvals", "issue_refund", "4200", "expires in 3 hours")
	b.shows("#schedules", "nightly idle in 17 hours", "12 days ago", "staging running")
	b.shows("#flakiest", "rate_limited[order=0]", "verdict flipped in")
	b.shows("#trends", "Shaded: unknown in 3 runs")
	b.expect(`[...document.querySelectorAll(".plot path:not(.dots)")].filter(p => p.getBoundingClientRect().width > 200).length == 4`)

	for _, look := range []struct {
		name, scheme, background string
		width                    int64
	}{{"light", "light", "247, 248, 250", 1280}, {"dark", "dark", "15, 19, 25", 1280}, {"phone", "light", "247, 248, 250", 360}} {
		b.do(chromedp.EmulateViewport(look.width, 900))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}})
		testkit.Must(t, err)
		for name, page := range map[string]string{"overview": "/", "scenarios": "/scenarios", "scenario": "/scenario?id=email_bounces[order=1]", "runs": "/runs", "compare": "/compare"} {
			b.do(chromedp.Navigate(server.URL + page))
			b.expect(`getComputedStyle(document.body).backgroundColor == "rgb(` + look.background + `)"`)
			b.photograph(name, look.name)
			b.expect(`[document.documentElement, ...document.querySelectorAll(".scroll, .glance > *")].every(e => e.scrollWidth <= e.clientWidth)`)
		}
	}
}

// breakAgent makes three real runs in a git checkout, of which the last two fail, and returns the checkout and each run's commit.
func breakAgent(t *testing.T) (dir string, commits []string) {
	t.Helper()
	testkit.Need(t, "git")
	dir = testkit.Suite(t, `
suite "hotel" {}
agent "clerk" { command = ["sh", "-c", "puppet"] }
scenario "greets" {
  category = "happy_path"
  input    = "exit 0"
  expect { outcome = "completed" }
}
scenario "books" {
  category = "happy_path"
  matrix   = { guest = ["a/b <i>"] }
  input    = file("script")
  expect { outcome = "completed" }
}`)
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...)
		output, err := cmd.Output()
		testkit.Must(t, err)
		return strings.TrimSpace(string(output))
	}
	git("init")
	for i, script := range []string{"exit 0", "exit 1", "exit 2"} {
		testkit.Must(t, os.WriteFile(dir+"/script", []byte(script), 0o666))
		git("add", "script", "suite.hcl")
		git("commit", "-m", script)
		commits = append(commits, git("rev-parse", "HEAD"))
		preflight(t, dir, min(i, 1), "run")
	}
	return dir, commits
}
