//go:build unix

package firstuse_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const debugged = `
secret "TOKEN" { value = "tok-5f2a91c7" }
agent "a" {
  command = ["python3", "agent.py"]
  secrets = ["TOKEN"]
}
tool "pay" {
  effect   = "write"
  args     = { to = "string" }
  identity = "all"
  simulate { result = "'paid'" }
}
policy "large" {
  tools     = ["pay"]
  condition = "args.to == 'bank'"
  action    = "require_approval"
}
scenario "pays" {
  category = "happy_path"
  matrix   = { to = ["ann", "bank"] }
  input    = matrix.to
  timeout  = "1ms"
  expect {
    outcome = "completed"
    effects = { pay = 1 }
    assert "says_so" { condition = "stdout == 'done\\n'" }
  }
}`

// It stops once before it has read its input, and once after its call.
const debuggedAgent = `import json, os, pdb, sys, urllib.request
stops = "IDE" not in os.environ
if stops: breakpoint()
to = sys.stdin.read()
urllib.request.urlopen(os.environ["PREFLIGHT_URL"] + "/tools/pay", json.dumps({"to": to}).encode())
open(os.environ["PREFLIGHT_WORKDIR"] + "/note", "w").write(to)
if stops: pdb.set_trace()
print("done")
`

// A session is preflight debug on a terminal of its own.
type session struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	screen   string // a file
	seen     int
	closed   chan struct{}
}

func debug(t *testing.T, env []string, args ...string) *session {
	testkit.Need(t, "python3")
	dir := testkit.Suite(t, debugged)
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "agent.py"), []byte(debuggedAgent), 0o666))
	s := &session{t: t, cmd: exec.Command("preflight", append([]string{"debug"}, args...)...), screen: filepath.Join(t.TempDir(), "screen"), closed: make(chan struct{})}
	s.cmd.Dir, s.cmd.Env = dir, append(append(os.Environ(), "NO_COLOR=1", "TMPDIR="+t.TempDir()), env...)
	screen, err := os.Create(s.screen)
	testkit.Must(t, err)
	s.keyboard, err = pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 50, Cols: 300})
	testkit.Must(t, err)
	t.Cleanup(func() {
		_, _, _ = s.cmd.Process.Kill(), s.keyboard.Close(), screen.Close()
		if t.Failed() {
			t.Log(testkit.Read(s.screen))
		}
	})
	go func() {
		defer close(s.closed)
		_, _ = io.Copy(screen, s.keyboard)
	}()
	return s
}

// answer waits for a text that comes after the last one, and then types the keys.
func (s *session) answer(text, keys string) {
	testkit.Eventually(s.t, "it shows "+text, func() bool { return strings.Contains(testkit.Read(s.screen)[s.seen:], text) })
	s.seen += strings.Index(testkit.Read(s.screen)[s.seen:], text) + len(text)
	_, err := s.keyboard.WriteString(keys)
	testkit.Must(s.t, err)
}

func (s *session) end(exit int) string {
	if _ = s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != exit {
		s.t.Fatalf("exit %d, want %d", s.cmd.ProcessState.ExitCode(), exit)
	}
	<-s.closed
	return strings.ReplaceAll(testkit.Read(s.screen), "\r", "")
}

func TestABreakpointStopsOnTheTerminal(t *testing.T) {
	t.Parallel()
	for _, isolation := range []string{"none", "partial", "full"} {
		t.Run(isolation, func(t *testing.T) {
			t.Parallel()
			s := debug(t, []string{"PREFLIGHT_ISOLATION=" + isolation}, "pays[to=ann]")
			s.answer("(Pdb) ", "c\n")
			s.answer(`call 1 pay {"to": "ann"}`, "")
			s.answer("(Pdb) ", "p to.upper()\n")
			s.answer("'ANN'", "c\n")
			screen := s.end(0)
			testkit.Contains(t, screen, "│ done", "PASSED")
			if kept := regexp.MustCompile(`is kept in (.*)`).FindStringSubmatch(screen); kept == nil || testkit.Read(kept[1], "work", "note") != "ann" {
				t.Errorf("the folder was not kept: %q", kept)
			}
		})
	}
}

func TestAnApproverAndADebuggerShareTheKeyboard(t *testing.T) {
	t.Parallel()
	s := debug(t, nil, "pays[to=bank]")
	s.answer("(Pdb) ", "c\n")
	s.answer("Approve?", "y\n")
	s.answer("(Pdb) ", "c\n")
	s.end(0)
}

func TestCtrlCEndsADebuggedTrial(t *testing.T) {
	t.Parallel()
	s := debug(t, nil, "pays[to=ann]")
	s.answer("(Pdb) ", "\x03")
	testkit.Contains(t, s.end(130), "is kept in")
}

func TestWaitingForAnAgentThatTheUserStarts(t *testing.T) {
	t.Parallel()
	for typed, exit := range map[string]int{"\n": 0, "what\n4\n": 1} {
		s := debug(t, nil, "pays[to=ann]", "--wait")
		s.answer("press Enter for 0", "")
		shown := strings.Split(strings.ReplaceAll(testkit.Read(s.screen), "\r", ""), "\n\n")[1]
		if strings.Contains(shown, "tok-5f2a") || !strings.Contains(shown, "secrets too: TOKEN") {
			t.Errorf("the secret is shown, or not named:\n%s", shown)
		}
		testkit.Spawn(t, t.TempDir(), []string{"IDE=1"}, "sh", "-c", shown).Wait(0)
		s.answer("call 1 pay", typed)
		s.end(exit)
	}
}

func TestDebugNeedsOneScenario(t *testing.T) {
	t.Parallel()
	testkit.Contains(t, debug(t, nil, "pays").end(2), "is 2 scenarios", "to=bank")
}
