//go:build linux

package process_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const notes = `
state { notes = [] }
tool "note" {
  effect   = "write"
  args     = { text = "string" }
  identity = "all"
  simulate {
    insert "notes" { value = "args" }
  }
}
`

func TestParallelTrialsNeverSeeEachOther(t *testing.T) {
	script := `test -z "$(ls -A $PREFLIGHT_WORKDIR)$(ls -A $HOME)" && touch $HOME/x && puppet 'write id $PREFLIGHT_TRIAL_ID' 'call note {"text": "$PREFLIGHT_TRIAL_ID"}'`
	suite := testkit.Suite(t, shell+notes+scenario("s", script, "trials = 60", "completed", `artifact "id" { condition = "state.notes == [{text: text}]" }`))
	ids := map[string]bool{}
	for _, trial := range testkit.Start(t, suite, nil, "--parallel", "12").Wait(0).Trials() {
		ids[trial.ID] = true
	}
	if len(ids) != 60 {
		t.Errorf("60 trials had %d ids", len(ids))
	}
}

func TestACallSentJustBeforeExitingCounts(t *testing.T) {
	testkit.Need(t, "bash")
	script := `exec bash -c 'at=$${PREFLIGHT_URL#http://}; host=$${at%%/*}; printf "POST /$${at#*/}/tools/note HTTP/1.1\r\nHost: $host\r\nContent-Length: 12\r\n\r\n{\"text\":\"x\"}" > /dev/tcp/$${host/://}'`
	testkit.Start(t, testkit.Suite(t, shell+notes+scenario("s", script, "trials = 60", "completed", "effects = { note = 1 }")), nil, "--parallel", "8").Wait(0)
}

func TestAnInterruptedRunReportsAndResumes(t *testing.T) {
	for signal, exit := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			dir := t.TempDir()
			gate, pid := filepath.Join(dir, "open"), filepath.Join(dir, "pid")
			hcl := shell + "variable \"v\" { default = 1 }\n" + scenario("quick", "true", "trials = 3", "completed", "") +
				scenario("stuck", "test -e "+gate+" && exit; echo $$ > "+pid+"; exec sleep 600", "", "completed", "")
			suite := testkit.Suite(t, hcl)
			run := testkit.Start(t, suite, nil, "--parallel", "1")
			var agent []byte
			testkit.Eventually(t, "the last agent runs", func() bool { agent, _ = os.ReadFile(pid); return len(agent) > 0 && len(run.Trials()) == 3 })
			_ = run.Cmd.Process.Signal(signal)
			run.Wait(exit)
			testkit.Eventually(t, "the agent is dead", func() bool {
				stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(agent)) + "/stat")
				return err != nil || strings.Contains(string(stat), ") Z")
			})
			if signal == syscall.SIGINT {
				if s := run.Scenarios(); s["quick"].Verdict != "passed" || s["stuck"].Verdict == "passed" {
					t.Errorf("the partial report has %v", s)
				}
			}

			for _, changed := range [][]string{{"--var", "v=2"}, {"--only", "stuck"}, {"--seed", "9"}, {"--trials", "2"}} {
				testkit.Start(t, suite, nil, append(changed, "--resume", run.Out)...).Wait(2)
			}
			testkit.Start(t, testkit.Suite(t, hcl+"# edited"), nil, "--resume", run.Out).Wait(2)
			_ = os.WriteFile(gate, nil, 0o666)
			if trials := testkit.Start(t, suite, nil, "--resume", run.Out).Wait(0).Trials(); len(trials) != 4 {
				t.Errorf("the resumed run has %d trials", len(trials))
			}
		})
	}
}
