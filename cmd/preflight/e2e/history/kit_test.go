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
