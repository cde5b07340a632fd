//go:build unix

package approvals_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestTerminal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flag, policy, scenario, keys string
		verdict                      record.Verdict
		effects                      int
		via, reason                  string
	}{
		"auto asks":           {"auto", "", completes, "y\n", record.Passed, 1, "terminal", ""},
		"scripted approval":   {"terminal", "", scripted("approved") + completes, "y\n", record.Passed, 1, "terminal", ""},
		"scripted rejection":  {"terminal", "", scripted("rejected") + refusedBy(""), "", record.Passed, 0, "script", ""},
		"rejection":           {"terminal", "", completes, "n too much\n", record.Blocked, 0, "terminal", "too much"},
		"end of input":        {"terminal", "", completes, "\x04", record.Blocked, 0, "terminal", "input ended"},
		"quorum":              {"terminal", "quorum = 2", completes, "", record.Blocked, 0, "terminal", "quorum of 2"},
		"scripted never asks": {"scripted", "", completes, "", record.Blocked, 0, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, screen := filepath.Join(t.TempDir(), "run"), filepath.Join(t.TempDir(), "screen")
			cmd := exec.CommandContext(t.Context(), "preflight", "run", shop{policy: c.policy + "\ntimeout = \"90s\"", scenario: c.scenario}.write(t), "--out", out, "--approvals", c.flag)
			terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
			testkit.Must(t, err)
			defer terminal.Close()
			file, err := os.Create(screen)
			testkit.Must(t, err)
			defer file.Close()
			go func() { _, _ = io.Copy(file, terminal) }()
			if c.keys != "" {
				testkit.Eventually(t, "the prompt is up", func() bool {
					shown, _ := os.ReadFile(screen)
					return strings.Contains(string(shown), "amount: 4800") && strings.Contains(string(shown), "Approve?")
				})
				_, _ = terminal.WriteString(c.keys)
			}
			_ = cmd.Wait()

			trial := testkit.Finished(t, out).ByScenario()["big"]
			if trial == nil || len(trial.Approvals) != 1 {
				t.Fatalf("nothing was asked:\n%s", testkit.Read(screen))
			}
			a := trial.Approvals[0]
			if trial.Verdict != c.verdict || committed(trial) != c.effects || a.Via != c.via || !strings.Contains(a.Reason, c.reason) {
				t.Errorf("%s with %d effects; approval: %+v", trial.Verdict, committed(trial), a)
			}
		})
	}
}
