//go:build unix

package formats_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// onTerminal runs a suite on a terminal of 70 columns. It presses Ctrl-C once the cue, if any, is on the screen.
func onTerminal(t *testing.T, hcl, cue string, exit int, env ...string) string {
	t.Helper()
	cmd := exec.Command("preflight", "run")
	cmd.Dir = testkit.Suite(t, hcl)
	cmd.Env = append(append(os.Environ(), "TERM=xterm", "NO_COLOR=", "CI="), env...)
	screen, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 70})
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	// Reading ends, with an error on Linux, when the program has gone.
	var out bytes.Buffer
	for cue != "" && !strings.Contains(out.String(), cue) {
		if _, err := io.CopyN(&out, screen, 1); err != nil {
			t.Fatalf("%q never appeared:\n%s", cue, &out)
		}
	}
	if cue != "" {
		_, _ = screen.WriteString("\x03")
	}
	_, _ = io.Copy(&out, screen)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("exit %d, want %d\n%s", cmd.ProcessState.ExitCode(), exit, &out)
	}
	return out.String()
}

func lastLine(out string) string {
	out = strings.TrimSpace(out)
	return out[strings.LastIndexByte(out, '\n')+1:]
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]+m")

func TestTerminalGetsColourAndFits(t *testing.T) {
	hotel := read("../scripts/testdata/suites", "hotel.hcl")
	out := onTerminal(t, hotel, "", 1)
	testkit.Contains(t, lastLine(out), "\x1b[1;31mFAILED\x1b[0m: 1 of 4")
	if strings.Contains(out, "\x1b[2J") {
		t.Errorf("the agent's escape reached the terminal:\n%q", out)
	}
	border := regexp.MustCompile("┌.*┐").FindString(out)
	if n := len([]rune(border)); n == 0 || n > 70 {
		t.Errorf("the matrix is %d columns wide:\n%s", n, out)
	}
}

func TestLiveProgressWithoutColourThenInterrupt(t *testing.T) {
	out := onTerminal(t, `
		agent "idle" {
		  command = ["puppet", "sleep 90s"]
		}
		scenario "dawdles" {
		  category = "failure"
		  expect {
		    outcome = "completed"
		  }
		}`, " dawdles ", 130, "NO_COLOR=1")
	if colour.MatchString(out) {
		t.Errorf("NO_COLOR was not honoured:\n%q", out)
	}
	erased := strings.LastIndex(out, "\x1b[J")
	if erased < 0 || !strings.Contains(out[:erased], "░ 0/1") || strings.Contains(out[erased:], "░") {
		t.Fatalf("the progress should be drawn and then erased:\n%q", out)
	}
	testkit.Contains(t, out[erased:], "unfinished", "--resume")
	testkit.Contains(t, lastLine(out), "interrupted after 0 of 1 trial")
}
