//go:build unix

package firstuse_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestObservingWithoutIsolationNeedsAYes(t *testing.T) {
	t.Parallel()
	for answer, runs := range map[string]bool{"y\n": true, "\n": false, "no\n": false} {
		keyboard, terminal, err := pty.Open()
		testkit.Must(t, err)
		_, err = keyboard.WriteString(answer)
		testkit.Must(t, err)
		cmd := exec.Command("preflight", "init", "--observe", "--", "puppet", "print it ran")
		cmd.Dir, cmd.Stdin = t.TempDir(), terminal
		said, _ := cmd.CombinedOutput()
		if !strings.Contains(string(said), "[y/N]") || strings.Contains(string(said), "it ran") != runs {
			t.Errorf("after %q:\n%s", answer, said)
		}
		_, _ = keyboard.Close(), terminal.Close()
	}
}
