//go:build integration

package temporal_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func start(t testing.TB, env []string, args ...string) *testkit.Process {
	t.Helper()
	// A worker that is killed cannot clear its trials' folders away.
	return testkit.Spawn(t, "", append([]string{"TMPDIR=" + t.TempDir()}, env...), args[0], args[1:]...)
}

// A server is Temporal's development server, on loopback, with no UI and no version check.
type server struct {
	*testkit.Process
	t            testing.TB
	address, api string
}

func newServer(t testing.TB) *server {
	t.Helper()
	program := testkit.Need(t, "temporal")
	s := &server{t: t, address: testkit.FreeAddress(t), api: testkit.FreeAddress(t)}
	port := func(address string) string { _, port, _ := net.SplitHostPort(address); return port }
	s.Process = start(t, []string{"TEMPORAL_VERSION_CHECK_DISABLED=1"}, program, "server", "start-dev", "--headless", "--ip", "127.0.0.1",
		"--port", port(s.address), "--http-port", port(s.api), "--metrics-port", port(testkit.FreeAddress(t)), "--namespace", "other",
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	s.Await("Temporal Server:", 1)
	return s
}

// get reads from the server's HTTP API.
func (s *server) get(path string, into any) []byte {
	s.t.Helper()
	response, err := http.Get("http://" + s.api + "/api/v1/namespaces/default/" + path)
	testkit.Must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK || json.Unmarshal(body, into) != nil {
		s.t.Fatalf("%s: %v %s", path, err, body)
	}
	return body
}

type workflow struct {
	Execution        struct{ WorkflowID string }
	HistoryLength    int `json:",string"`
	HistorySizeBytes int `json:",string"`
}

// workflows lists them all, once the server's list has caught up with their ends.
func (s *server) workflows() (all []workflow) {
	s.t.Helper()
	testkit.Eventually(s.t, "every workflow has ended", func() bool {
		var running struct{ Count string }
		s.get("workflow-count?query="+url.QueryEscape(`ExecutionStatus="Running"`), &running)
		return running.Count == ""
	})
	for token := ""; ; {
		var page struct {
			Executions    []workflow
			NextPageToken string
		}
		s.get("workflows?pageSize=1000&nextPageToken="+url.QueryEscape(token), &page)
		if all, token = append(all, page.Executions...), page.NextPageToken; token == "" {
			return all
		}
	}
}

// A fleet is one suite's queue on a server.
type fleet struct {
	t     testing.TB
	suite string
	flags []string
}

func (s *server) fleet(t testing.TB, hcl string) *fleet {
	return &fleet{t, testkit.Suite(t, hcl), []string{"--temporal", s.address, "--temporal-queue", t.Name()}}
}

// worker starts one whose agents may know it by $WORKER.
func (f *fleet) worker(name string, parallel int, env ...string) *testkit.Process {
	f.t.Helper()
	args := append([]string{"preflight", "worker", f.suite, "--parallel", fmt.Sprint(parallel)}, f.flags...)
	p := start(f.t, append(env, "WORKER="+name), args...)
	p.Await("taking trials", 1)
	return p
}

func (f *fleet) run(env []string, args ...string) *testkit.Run {
	f.t.Helper()
	return testkit.Start(f.t, f.suite, env, append(append(args, "--worker-timeout", "10s"), f.flags...)...)
}

// lines returns those of a file in the suite's folder.
func (f *fleet) lines(name string) []string {
	return strings.Fields(testkit.Read(filepath.Join(f.suite, name)))
}

func (f *fleet) awaitLines(name string, n int) {
	f.t.Helper()
	testkit.Eventually(f.t, fmt.Sprintf("%s has %d lines", name, n), func() bool { return len(f.lines(name)) >= n })
}

func (f *fleet) write(name, text string) {
	f.t.Helper()
	testkit.Must(f.t, os.WriteFile(filepath.Join(f.suite, name), []byte(text), 0o666))
}

func TestMain(m *testing.M) {
	// A developer's own settings must never take a test to a real server.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("TEMPORAL_CONFIG_FILE", os.DevNull)
	testkit.MainParallel(m, 6)
}

const idle = `
agent "a" { command = ["puppet"] }
scenario "idle" {
  category = "happy_path"
  expect { outcome = "completed" }
}`
