//go:build integration

package history_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestIntegrationWhatChanged(t *testing.T) {
	dir := testkit.Suite(t, `
suite "hotel" {}
variable "floor" { default = "first" }
variable "key" {
  default   = "key-of-the-first-run"
  sensitive = true
}
agent "clerk" {
  command = ["sh", "clerk.sh"]
  files   = ["prompt.md"]
}
scenario "books" {
  category = "happy_path"
  matrix   = { guest = ["a/b <i>"] }
  input    = "a room on the ${var.floor} floor"
  expect { outcome = "completed" }
}`)
	runs := filepath.Join(dir, ".preflight", "runs")
	run := func(exit int, args ...string) (id string) {
		t.Helper()
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "clerk.sh"), fmt.Appendf(nil, "exit %d", exit), 0o666))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "prompt.md"), fmt.Appendf(nil, "Version %d", exit), 0o666))
		out := filepath.Join(t.TempDir(), "run")
		preflight(t, dir, exit, append([]string{"run", "--out", out}, args...)...)
		folder, err := record.Open(out)
		testkit.Must(t, err)
		testkit.Must(t, os.CopyFS(filepath.Join(runs, folder.Manifest.RunID), os.DirFS(out)))
		return folder.Manifest.RunID
	}
	first, passed, failed := run(0), run(0), run(1, "--var", "floor=<i>second", "--var", "key=key-of-the-last-run")
	address := serve(t, runs)
	get(t, address, "")
	b := open(t, address)
	look := func(name string) {
		t.Helper()
		for _, width := range []int64{390, 1280} {
			b.do(chromedp.EmulateViewport(width, 900))
			b.expect(`document.documentElement.scrollWidth <= innerWidth`)
			b.photograph(name, fmt.Sprint(width))
		}
	}

	b.click("#failing .compare")
	b.shows("#inputs", "clerk has other code in clerk.sh, prompt.md", "Prompt changed prompt.md", `floor ("first" to "<i>second")`, "sensitive value (key)", "Model unknown")
	b.shows("#newly_failing", "books[", "passed, now failed")
	b.expect(`!document.querySelector("i") && !document.documentElement.outerHTML.includes("key-of-the")`)
	b.click("#old .id")
	b.expect(`getSelection().toString() == "` + passed + `"`)
	look("changed")
	b.click("#new .trial")
	b.shows("#trial h1", "failed", "books")

	scenario := address + "/scenario?id=" + url.QueryEscape(`books[guest=a/b <i>]`)
	for card, want := range map[string][2]string{"#last-passed": {passed, "passed"}, "#first-failed": {failed, "failed"}} {
		b.do(chromedp.Navigate(scenario))
		b.shows("#streak", "The agent and the variables changed")
		b.shows(card, want[0])
		look("streak")
		b.click(card + " .trial")
		b.shows("#trial h1", want[1], "books")
		b.expect(`location.pathname.includes("` + want[0] + `")`)
		b.do(chromedp.Navigate(scenario))
		b.click(card + " .compare")
		b.shows(".sides", passed, failed)
	}

	b.do(chromedp.Evaluate[chromedp.Void](`Object.entries({old: "` + first + `", new: "` + passed + `"}).forEach(([name, id]) => document.forms[0][name].value = id)`))
	b.click(".choose button")
	b.shows(".verdict", "No regression")
	b.shows("#inputs", "Agent unknown clerk has no git commit")

	testkit.Must(t, os.RemoveAll(filepath.Join(runs, first)))
	get(t, address, "")
	b.do(chromedp.Reload())
	b.shows(".gone", first+" is not in", "choose another run")
	b.shows("#new", passed)
	look("gone")
}
