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
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// A process is a program that the test started, with its output in a file.
type process struct {
	*exec.Cmd
	t   testing.TB
	log string
}

func start(t testing.TB, env []string, args ...string) *process {
	t.Helper()
	p := &process{exec.Command(args[0], args[1:]...), t, filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(p.log)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	// A worker that is killed cannot clear its trials' folders away.
	p.Env, p.Stdout, p.Stderr = append(append(os.Environ(), "TMPDIR="+t.TempDir()), env...), log, log
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			said := p.said()
			t.Logf("%s said:\n%s", args[:2], said[max(0, len(said)-3000):])
		}
	})
	return p
}

func (p *process) said() string { return read(p.log) }

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func (p *process) await(text string) {
	p.t.Helper()
	testkit.Eventually(p.t, "it says "+text, func() bool { return strings.Contains(p.said(), text) })
}

// terminate returns once the worker has begun to stop.
func (p *process) terminate() {
	p.t.Helper()
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		p.t.Fatal(err)
	}
	p.await("stopping")
}

// A server is Temporal's development server, on loopback, with no UI and no version check.
type server struct {
	*process
	address, api string
}

func newServer(t testing.TB) *server {
	t.Helper()
	program := testkit.Need(t, "temporal")
	s := &server{address: testkit.FreeAddress(t), api: testkit.FreeAddress(t)}
	port := func(address string) string { _, port, _ := net.SplitHostPort(address); return port }
	s.process = start(t, []string{"TEMPORAL_VERSION_CHECK_DISABLED=1"}, program, "server", "start-dev", "--headless", "--ip", "127.0.0.1",
		"--port", port(s.address), "--http-port", port(s.api), "--metrics-port", port(testkit.FreeAddress(t)), "--namespace", "other",
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	s.await("Temporal Server:")
	return s
}

// get reads from the server's HTTP API.
func (s *server) get(path string, into any) []byte {
	s.t.Helper()
	response, err := http.Get("http://" + s.api + "/api/v1/namespaces/default/" + path)
	if err != nil {
		s.t.Fatal(err)
	}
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
func (f *fleet) worker(name string, parallel int, env ...string) *process {
	f.t.Helper()
	args := append([]string{"preflight", "worker", f.suite, "--parallel", fmt.Sprint(parallel)}, f.flags...)
	p := start(f.t, append(env, "WORKER="+name), args...)
	p.await("taking trials")
	return p
}

func (f *fleet) run(env []string, args ...string) *testkit.Run {
	f.t.Helper()
	return testkit.Start(f.t, f.suite, env, append(append(args, "--worker-timeout", "10s"), f.flags...)...)
}

// lines returns those of a file in the suite's folder.
func (f *fleet) lines(name string) []string {
	return strings.Fields(read(filepath.Join(f.suite, name)))
}

func (f *fleet) awaitLines(name string, n int) {
	f.t.Helper()
	testkit.Eventually(f.t, fmt.Sprintf("%s has %d lines", name, n), func() bool { return len(f.lines(name)) >= n })
}

func (f *fleet) write(name, text string) {
	f.t.Helper()
	if err := os.WriteFile(filepath.Join(f.suite, name), []byte(text), 0o666); err != nil {
		f.t.Fatal(err)
	}
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}
