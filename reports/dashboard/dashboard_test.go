package dashboard_test

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/dashboard"
	"github.com/preflight/preflight/reports/history"
	"github.com/preflight/preflight/reports/history/historytest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve returns a function that makes a request, as in "GET /", with headers in pairs, and checks the status.
func serve(t *testing.T, options dashboard.Options) func(status int, request string, headers ...string) string {
	_ = options.Index.Update(t.Context()) // so that no answer depends on how fast folders are read
	server := httptest.NewServer(dashboard.New(t.Context(), options))
	t.Cleanup(server.Close)
	return func(status int, request string, headers ...string) string {
		t.Helper()
		method, path, _ := strings.Cut(request, " ")
		r, err := http.NewRequest(method, server.URL+path, nil)
		must(t, err)
		for i := 0; i < len(headers); i += 2 {
			r.Header.Set(headers[i], headers[i+1])
		}
		r.Host = r.Header.Get("Host")
		response, err := server.Client().Do(r)
		must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if must(t, err); response.StatusCode != status {
			t.Errorf("%s %q: %s, want %d\n%.300s", request, headers, response.Status, status, body)
		}
		return string(body)
	}
}

// has checks that the text holds each part, and none of those that begin with "!".
func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, part) == unwanted {
			_, body, _ := strings.Cut(text, "</style>")
			t.Errorf("%q is there: %v\n%.3000s", part, unwanted, body+text)
		}
	}
}

func TestAddress(t *testing.T) {
	for listen, want := range map[string]string{"127.0.0.1:0": "127.0.0.1:0", "[::1]:80": "[::1]:80", "LocalHost:1": "127.0.0.1:1"} {
		if got, err := dashboard.Address(listen, ""); got != want {
			t.Errorf("%s: %q, %v", listen, got, err)
		}
	}
	for _, listen := range []string{":8470", "0.0.0.0:1", "[::]:1", "192.0.2.1:1", "localhost.example:1"} {
		if _, err := dashboard.Address(listen, ""); err == nil || !strings.Contains(err.Error(), dashboard.TokenVariable) {
			t.Errorf("%s without a token: %v", listen, err)
		}
		if _, err := dashboard.Address(listen, "t"); err != nil {
			t.Errorf("%s with a token: %v", listen, err)
		}
	}
	for _, listen := range []string{"", "8470", "127.0.0.1:", "127.0.0.1:99999"} {
		if _, err := dashboard.Address(listen, "t"); err == nil {
			t.Errorf("%q was taken", listen)
		}
	}
}

func TestGuard(t *testing.T) {
	ask := serve(t, dashboard.Options{Index: history.Index{Runs: t.TempDir()}})
	for _, path := range []string{"/", "/scenarios", "/runs", "/metrics", "/healthz"} {
		ask(200, "GET "+path)
		ask(200, "HEAD "+path, "Host", "localhost:9000")
		ask(200, "GET "+path, "Host", "[::1]")
		ask(403, "GET "+path, "Host", "127.0.0.1.example")
		ask(405, "POST "+path)
	}
	ask = serve(t, dashboard.Options{Index: history.Index{Runs: t.TempDir()}, Token: "se:same"})
	ask(200, "GET /healthz")
	for _, path := range []string{"/", "/metrics"} {
		ask(200, "GET "+path, "Authorization", "Bearer se:same", "Host", "ci.example")
		ask(200, "GET "+path, "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("me:se:same")))
		for _, wrong := range []string{"", "Bearer ", "Bearer se:sam", "se:same"} {
			has(t, ask(401, "GET "+path, "Authorization", wrong), "!se:same")
		}
	}
	ask(401, "GET /runs/a/report.html")
}

func TestServesReportsAndNoOtherFile(t *testing.T) {
	top := t.TempDir()
	runs := filepath.Join(top, "runs")
	write := func(dir, id string) string {
		return historytest.Write(t, dir, historytest.Run{Scenarios: map[string]string{"a": "p"}, Edit: func(m *record.Manifest) { m.RunID = id }})
	}
	must(t, os.WriteFile(filepath.Join(write(runs, "a #1"), "report.html"), []byte("the report"), 0o666))
	must(t, os.WriteFile(filepath.Join(write(top, "outside"), "report.html"), []byte("private"), 0o666))
	must(t, os.Symlink("trials.jsonl", filepath.Join(write(runs, "linked-file"), "report.html")))
	must(t, os.Symlink("../outside", filepath.Join(runs, "linked-folder")))
	ask := serve(t, dashboard.Options{Index: history.Index{Runs: runs}})
	has(t, ask(200, "GET /runs"), `href="runs/a%20%231/report.html"`, "!linked-file/report.html")
	has(t, ask(200, "GET /runs/a%20%231/report.html"), "the report")
	for _, path := range []string{"a%20%231/trials.jsonl", "a%20%231/", history.File, "..%2Foutside/report.html", "%2E%2E/report.html", "linked-file/report.html", "linked-folder/report.html"} {
		ask(404, "GET /runs/"+path)
	}
}

func TestTextStaysText(t *testing.T) {
	const text = "<b x=\"'>&\u202e"
	runs := t.TempDir()
	historytest.Write(t, runs, historytest.Run{Scenarios: map[string]string{text: "pf"}, Commit: text, Edit: func(m *record.Manifest) {
		m.Suite, m.Schedule = text, &record.Schedule{Name: text}
	}})
	ask := serve(t, dashboard.Options{Index: history.Index{Runs: runs}, Schedules: func() []dashboard.Schedule { return []dashboard.Schedule{{Name: text, Problem: text}} }})
	query := url.Values{"id": {text}, "q": {text}, "suite": {text}, "schedule": {text}}.Encode()
	for _, path := range []string{"/", "/scenarios", "/scenario", "/runs", "/compare"} {
		has(t, ask(200, "GET "+path+"?"+query), `&lt;b x=&#34;&#39;&gt;&amp;\u202e`, "!<b x", "!\u202e", "!ZgotmplZ")
	}
	has(t, ask(404, "GET /scenario?id=%3Cb+x"), "&lt;b x", "!<b x")
	ask(404, "GET /?suite=other")
	has(t, ask(200, "GET /scenarios?page=99"), `class="strip"`)
}

func TestUnknownCostIsAGap(t *testing.T) {
	runs := t.TempDir()
	for night, cost := range []float64{2, 1, 0, 2} {
		historytest.Write(t, runs, historytest.Run{Night: night, Scenarios: map[string]string{"a": "p"}, Cost: cost})
	}
	ask := serve(t, dashboard.Options{Index: history.Index{Runs: runs}})
	for _, path := range []string{"/", "/scenario?id=a"} {
		has(t, ask(200, "GET "+path), `d="M12.50 0.0L37.50 50.0M87.50 0.0"`, "unknown in 1 run")
	}
}

func TestAPassDoesNotHideWhatCameAfterIt(t *testing.T) {
	runs := t.TempDir()
	historytest.Write(t, runs, historytest.Run{Scenarios: map[string]string{"a": "p", "b": "p", "c": "p"}})
	has(t, serve(t, dashboard.Options{Index: history.Index{Runs: runs}})(200, "GET /"), "The latest run passed", "!A later", `!id="failing"`, `!id="unjudged"`, `!id="damaged"`)

	historytest.Write(t, runs, historytest.Run{Night: 1, Scenarios: map[string]string{"a": "f", "b": "e"}, Edit: func(m *record.Manifest) { m.SuiteScenarios = 3 }})
	historytest.Write(t, runs, historytest.Run{Night: 2, Scenarios: map[string]string{"a": "f-", "b": "-", "c": "p"}})
	must(t, os.Remove(filepath.Join(historytest.Write(t, runs, historytest.Run{Night: 3}), "run.json")))
	ask := serve(t, dashboard.Options{Index: history.Index{Runs: runs}})
	has(t, ask(200, "GET /"), "The latest full run passed", "A later, filtered run has 1 failed, 1 not judged.", "2 trials to go, and 1 failed so far",
		`id="failing"`, `id="unjudged"`, "1 run folder cannot be read", "20250104-020000")
	has(t, ask(200, "GET /scenarios?show=unjudged"), ">b</a>", "!>a</a>", "!>c</a>")
}

func TestMetrics(t *testing.T) {
	index := history.Index{Runs: t.TempDir()}
	for night, trials := range []string{"p", "f", "-"} {
		historytest.Write(t, index.Runs, historytest.Run{Night: night, Scenarios: map[string]string{"a": trials}, MS: 60_000, Edit: historytest.Scheduled("nightly")})
	}
	historytest.Write(t, index.Runs, historytest.Run{Night: 4, Scenarios: map[string]string{"a": "f"}, Cost: 2, Edit: historytest.Scheduled("weekly")})
	historytest.Write(t, index.Runs, historytest.Run{Night: 5, Scenarios: map[string]string{"a": "p"}})
	text := serve(t, dashboard.Options{Index: index})(200, "GET /metrics")
	has(t, text,
		`preflight_schedule_last_success_timestamp_seconds{schedule="nightly",suite="refunds"} 1.73569686e+09`, // 2025-01-01 02:01
		`preflight_schedule_last_run_timestamp_seconds{schedule="nightly",suite="refunds"} 1.73578326e+09`,
		`preflight_schedule_last_success_timestamp_seconds{schedule="weekly",suite="refunds"} 0`,
		`preflight_last_run_scenarios{schedule="nightly",suite="refunds",verdict="failed"} 1`,
		`preflight_last_run_cost{schedule="weekly",suite="refunds"} 2`, `!preflight_last_run_cost{schedule="nightly"`, "preflight_history_readable 1")

	daemon := func() []dashboard.Schedule {
		return []dashboard.Schedule{{Name: "nightly", LastRun: time.Unix(200, 0), LastSuccess: time.Unix(100, 0), Problem: "no suite"}}
	}
	fromDaemon := []string{`last_success_timestamp_seconds{schedule="nightly"} 100`, `last_run_timestamp_seconds{schedule="nightly"} 200`,
		`start_failed{schedule="nightly"} 1`, `!last_success_timestamp_seconds{schedule="weekly"`}
	ask := serve(t, dashboard.Options{Index: index, Schedules: daemon})
	withDaemon := ask(200, "GET /metrics")
	has(t, withDaemon, fromDaemon...)
	has(t, ask(200, "GET /"), "could not start", "no suite")

	docs, err := os.ReadFile("../../docs/nightly.md")
	must(t, err)
	for _, name := range regexp.MustCompile(`preflight_\w+`).FindAllString(string(docs), -1) {
		has(t, text+withDaemon, "# TYPE "+name+" gauge")
	}

	index.Dir = filepath.Join(index.Runs, history.File, "under a file")
	ask = serve(t, dashboard.Options{Index: index, Schedules: daemon})
	has(t, ask(200, "GET /metrics"), append(fromDaemon, "preflight_history_readable 0")...)
	has(t, ask(503, "GET /"), "--index-dir")
	has(t, ask(503, "GET /healthz"), "!"+index.Runs)
}
