package history_test

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const tokenVariable = "PREFLIGHT_DASHBOARD_TOKEN"

func TestMain(m *testing.M) {
	_ = os.Unsetenv(tokenVariable)
	testkit.Main(m)
}

// preflight runs a command in dir, and returns all that it printed.
func preflight(t *testing.T, dir string, exit int, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "preflight", args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("preflight %q: %v, want exit %d\n%s", args, err, exit, output)
	}
	return string(output)
}

// serve starts preflight dashboard, and returns its address with no last slash. It must end cleanly, having printed nothing else.
func serve(t *testing.T, runs string, env ...string) string {
	t.Helper()
	cmd := exec.Command("preflight", "dashboard", "--runs", runs, "--listen", "127.0.0.1:0")
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &stderr
	pipe, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	stdout := bufio.NewReader(pipe)
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		rest, _ := io.ReadAll(stdout)
		if err := cmd.Wait(); err != nil || len(rest)+stderr.Len() > 0 {
			t.Errorf("the dashboard ended with %v\n%s%s", err, rest, &stderr)
		}
	})
	line, err := stdout.ReadString('\n')
	testkit.Must(t, err)
	port, ok := strings.CutPrefix(strings.TrimSuffix(line, "/\n"), "Dashboard: http://127.0.0.1:")
	if !ok {
		t.Fatalf("it printed %q", line)
	}
	return "http://127.0.0.1:" + port
}

// get returns an answer that was not drawn while folders were still being read.
func get(t *testing.T, url, token string) (status int, body string) {
	t.Helper()
	testkit.Eventually(t, url+" is up to date", func() bool {
		request, err := http.NewRequest(http.MethodGet, url, nil)
		testkit.Must(t, err)
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := http.DefaultClient.Do(request)
		testkit.Must(t, err)
		defer response.Body.Close()
		data, err := io.ReadAll(response.Body)
		testkit.Must(t, err)
		status, body = response.StatusCode, string(data)
		return !strings.Contains(body, `id="stale"`)
	})
	return status, body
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
