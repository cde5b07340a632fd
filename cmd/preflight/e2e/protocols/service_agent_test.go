package protocols_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// endpoint is an agent that takes the steps in its input, which commas divide. Without a base it reads the trial's from a header.
func endpoint(base string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/sick" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		base := cmp.Or(base, r.Header.Get("Preflight-Url"))
		input, _ := io.ReadAll(r.Body)
		for step := range strings.SplitSeq(string(input), ",") {
			switch verb, rest, _ := strings.Cut(strings.TrimSpace(step), " "); verb {
			case "call":
				path, args, _ := strings.Cut(rest, " ")
				fmt.Fprintln(w, post(base+path, args, nil))
			case "later":
				time.AfterFunc(50*time.Millisecond, func() { post(base+rest, "", nil) })
			case "sleep":
				d, _ := time.ParseDuration(rest)
				time.Sleep(d)
			case "status":
				code, _ := strconv.Atoi(rest)
				w.WriteHeader(code)
			case "header":
				fmt.Fprintln(w, r.Header.Get(rest))
			case "hang":
				<-r.Context().Done()
			case "drop":
				panic(http.ErrAbortHandler)
			}
		}
	})
}

// post keeps its connections alive, as a real service does. It returns the status, or 0.
func post(url, body string, header http.Header) int {
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if header != nil {
		request.Header, request.Host = header, header.Get("Host")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

const serviceTools = `
secret "TOKEN" { value = "tok-5f2a91c7" }
tool "look" {
  effect = "read"
  simulate { result = "1" }
}
tool "pay" {
  effect   = "write"
  identity = "all"
  simulate { result = "1" }
}
tool "stop" { signal = "stop" }
`

// wantFailures requires the named scenarios to fail exactly their one check, and the others to pass.
func wantFailures(t *testing.T, suite string, want map[string]string) *testkit.Run {
	t.Helper()
	run := testkit.Start(t, testkit.Suite(t, serviceTools+suite), nil, "--parallel", "4").Wait(min(len(want), 1))
	for id, got := range run.Scenarios() {
		if check, fails := want[id]; fails && !slices.Equal(got.FailedChecks, []string{check}) || !fails && got.Verdict != "passed" {
			t.Errorf("%s is %s with %v, want to fail %q\n%s", id, got.Verdict, got.FailedChecks, check, run.Stdout)
		}
	}
	return run
}

func wantError(t *testing.T, suite string, exit int, text string) {
	t.Helper()
	run := testkit.Start(t, testkit.Suite(t, serviceTools+suite), nil).Wait(exit)
	if said := strings.Join(strings.Fields(run.Stdout+run.Stderr), " "); !strings.Contains(said, text) {
		t.Errorf("want %q in:\n%s%s", text, run.Stdout, run.Stderr)
	}
}
