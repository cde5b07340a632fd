//go:build integration

package temporal_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// These share a server, and have a queue each.
func TestIntegrationFleet(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for name, test := range map[string]func(*testing.T, *server){
		"same verdicts":          sameVerdicts,
		"killed worker":          killedWorker,
		"killed after a write":   killedAfterRealWrite,
		"killed before a write":  killedBeforeRealWrite,
		"killed after setup":     killedAfterSetup,
		"stopped worker":         stoppedWorker,
		"interrupt and resume":   interruptAndResume,
		"another version":        anotherVersion,
		"variables":              variables,
		"long numbers":           longNumbers,
		"no worker":              noWorker,
		"shared approval":        sharedApproval,
		"parked trial":           parkedTrial,
		"live write":             liveWrite,
		"stopped while it waits": stoppedWhileWaiting,
		"killed coordinator":     killedCoordinator,
		"large records":          largeRecords,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

// judgements returns what must not depend on where a trial ran.
func judgements(t *testing.T, run *testkit.Run) map[string]string {
	all := map[string]string{}
	for _, trial := range run.Trials() {
		at := fmt.Sprint(trial.Scenario, trial.Index)
		if all[at] != "" {
			t.Errorf("%s was recorded twice", at)
		}
		all[at] = fmt.Sprint(trial.Verdict, trial.Outcome, trial.Decision, trial.Reason, trial.FailedChecks(), trial.Tables)
	}
	return all
}

func wantSame(t *testing.T, local, remote *testkit.Run) {
	t.Helper()
	if want, got := judgements(t, local), judgements(t, remote); len(want) == 0 || !maps.Equal(want, got) {
		t.Errorf("locally %v\non workers %v", want, got)
	}
	if !reflect.DeepEqual(local.Scenarios(), remote.Scenarios()) {
		t.Errorf("locally %v\non workers %v", local.Scenarios(), remote.Scenarios())
	}
}

func sameVerdicts(t *testing.T, s *server) {
	f := s.fleet(t, clerk(gate+"; exec puppet")+mixed)
	f.worker("a", 1)
	f.worker("b", 1)
	first, second := f.run(nil), f.run(nil)
	f.awaitLines("starts", 2)
	if starts := f.lines("starts"); len(starts) != 2 || starts[0] == starts[1] {
		t.Errorf("two workers with a slot each started %v", starts)
	}
	f.write("go", "")
	first.Wait(1)
	second.Wait(1)
	if builds := len(f.lines("builds")); builds < 2 || builds > 4 {
		t.Errorf("%d builds for two runs on two workers", builds)
	}
	local := testkit.Start(t, f.suite, nil).Wait(1)
	wantSame(t, local, first)
	wantSame(t, local, second)
	for id, want := range map[string]string{"small": "passed", "scripted": "passed", "twice": "failed", "nobody_to_ask": "blocked", "untested": "error"} {
		if got := first.Scenarios()[id].Verdict; got != want {
			t.Errorf("%s is %s", id, got)
		}
	}
}

func killedWorker(t *testing.T, s *server) {
	f := s.fleet(t, clerk(`puppet; code=$?; [ "$WORKER" = a ] && echo here >> called && exec sleep 600; `+gate+`; exit $code`)+mixed)
	doomed := f.worker("a", 2)
	f.worker("b", 2)
	run := f.run(nil, "--parallel", "4")
	f.awaitLines("called", 2)
	doomed.Kill()
	f.write("go", "")
	testkit.Contains(t, run.Wait(1).Stdout, "runs again: its worker was lost")
	wantSame(t, testkit.Start(t, f.suite, nil).Wait(1), run)
}

// killMidway loses the first worker once its agent has written "there", and returns the run's one trial.
func killMidway(f *fleet, exit int) *record.Trial {
	doomed := f.worker("a", 1)
	run := f.run(nil)
	f.awaitLines("there", 1)
	f.worker("b", 1)
	doomed.Kill()
	trials := run.Wait(exit).Trials()
	if len(trials) != 1 {
		f.t.Fatalf("%d trials", len(trials))
	}
	return trials[0]
}

const stall = `[ "$WORKER" = b ] || { echo here >> there; exec sleep 600; }`

func killedAfterRealWrite(t *testing.T, s *server) {
	f := s.fleet(t, clerk("puppet; "+stall)+live+scenario("pay", 1, refund, ""))
	trial := killMidway(f, 3)
	if trial.Verdict != record.Error || len(f.lines("ledger")) != 1 || len(f.lines("starts")) != 1 {
		t.Errorf("%s, with the ledger %v and the starts %v", trial.Verdict, f.lines("ledger"), f.lines("starts"))
	}
	testkit.Contains(t, fmt.Sprint(trial.Problems), "worker was lost", "call refund", "not run again")
}

func killedBeforeRealWrite(t *testing.T, s *server) {
	f := s.fleet(t, clerk(stall+"; puppet")+live+scenario("pay", 1, refund, ""))
	if killMidway(f, 0); len(f.lines("ledger")) != 1 || !slices.Equal(f.lines("starts"), []string{"a", "b"}) {
		t.Errorf("the ledger is %v, and the starts %v", f.lines("ledger"), f.lines("starts"))
	}
}

func killedAfterSetup(t *testing.T, s *server) {
	f := s.fleet(t, clerk(stall+"; puppet")+simulated+scenario("pay", 1, refund, `setup = ["sh", "-c", "echo done >> setups"]`))
	if trial := killMidway(f, 3); trial.Verdict != record.Error || len(f.lines("setups")) != 1 {
		t.Errorf("%s, with the setups %v", trial.Verdict, f.lines("setups"))
	}
}

func stoppedWorker(t *testing.T, s *server) {
	f := s.fleet(t, clerk(gate+"; puppet")+live+scenario("pay", 3, refund, ""))
	leaving := f.worker("a", 1)
	run := f.run(nil, "--parallel", "1")
	f.awaitLines("starts", 1)
	leaving.Signal(syscall.SIGTERM).Await("stopping", 1)
	f.worker("b", 1)
	f.write("go", "")
	leaving.Wait(0)
	if run.Wait(0); !slices.Equal(f.lines("starts"), []string{"a", "b", "b"}) || len(f.lines("ledger")) != 3 {
		t.Errorf("the starts are %v, and the ledger %v", f.lines("starts"), f.lines("ledger"))
	}
}

func interruptAndResume(t *testing.T, s *server) {
	f := s.fleet(t, clerk(`[ $(wc -l < starts) = 1 ] || `+gate+"; puppet")+simulated+scenario("pay", 3, refund, ""))
	worker := f.worker("a", 2)
	run := f.run(nil, "--parallel", "1")
	f.awaitLines("starts", 2)
	testkit.Must(t, run.Cmd.Process.Signal(os.Interrupt))
	if finished := len(run.Wait(130).Trials()); finished != 1 {
		t.Errorf("%d trials finished", finished)
	}
	worker.Await("pay #2 was abandoned", 1)
	f.write("go", "")
	if resumed := f.run(nil, "--resume", run.Out).Wait(0); len(judgements(t, resumed)) != 3 || len(f.lines("starts")) != 4 {
		t.Errorf("%d starts for %v", len(f.lines("starts")), judgements(t, resumed))
	}
}

func anotherVersion(t *testing.T, s *server) {
	hcl := `agent "a" {
  command = ["puppet"]
  files   = ["prompt.txt"]
}` + simulated + scenario("pay", 1, refund, "")
	coordinator, stale := s.fleet(t, hcl), s.fleet(t, hcl+"# older\n")
	coordinator.write("prompt.txt", "new")
	stale.write("prompt.txt", "old")
	stale.worker("a", 1)
	run := coordinator.run(nil).Wait(3)
	testkit.Contains(t, run.Stderr, "refused the run", "is not the coordinator's: the digest")

	stale.write("suite.hcl", hcl)
	testkit.Contains(t, coordinator.run(nil, "--resume", run.Out).Wait(3).Stderr, "commit or listed files")
	if trials := run.Trials(); len(trials) != 0 {
		t.Errorf("%d trials ran", len(trials))
	}
	stale.write("prompt.txt", "new")
	coordinator.run(nil, "--resume", run.Out).Wait(0)
}

func variables(t *testing.T, s *server) {
	f := s.fleet(t, `
variable "amount" { type = number }
variable "pin" { sensitive = true }
agent "a" { command = ["puppet", "call refund {\"order\":\"o-1\",\"amount\":${var.amount}}"] }`+simulated+scenario("pay", 1, "", ""))
	f.worker("a", 1, "PREFLIGHT_VAR_pin=1234", testkit.Isolated)
	trial := f.run(nil, "--var", "amount=77", "--var", "pin=1234").Wait(0).Trials()[0]
	testkit.WantIsolated(t, trial)
	if call := trial.Calls[0]; call.Args["amount"] != 77.0 {
		t.Errorf("the agent sent %v", call.Args)
	}
	testkit.Contains(t, f.run(nil, "--var", "amount=77", "--var", "pin=9999").Wait(3).Stderr, "its variables are not the coordinator's")
}

func noWorker(t *testing.T, s *server) {
	f := s.fleet(t, idle)
	testkit.Contains(t, f.run(nil, "--temporal-namespace", "typo").Wait(2).Stderr, `cannot use the namespace "typo"`)
	testkit.Contains(t, f.run([]string{"TEMPORAL_TLS=true"}).Wait(2).Stderr, "cannot reach Temporal", "handshake")
	f.worker("a", 1, "TEMPORAL_NAMESPACE=other")
	run := f.run(nil, "--worker-wait", "6s").Wait(2)
	testkit.Contains(t, run.Stderr, "no worker is on the queue", "preflight worker")
	f.run(nil, "--temporal-namespace", "other").Wait(0)
}

// The record goes out and comes back again, as it is parked first.
func largeRecords(t *testing.T, s *server) {
	const calls, size = 6, 700 << 10
	f, slack := s.fleet(t, clerk("exec puppet < steps")+simulated+guarded+scenario("pay", 1, "", "")), newSlack(t)
	bulky := fmt.Sprintf("call refund {\"order\":7,\"note\":%q}\n", strings.Repeat("é", size/2))
	f.write("steps", strings.Repeat(bulky, calls)+impatient)
	f.worker("a", 1)
	run := f.run(slack.Env())
	awaitParked(t, run)
	approve(slack, slack.Await())
	trial := run.Wait(0).Trials()[0]
	if len(trial.Parked) != 1 || len(trial.Calls) != calls+1 || len(trial.Parked[0].Calls[calls-1].Args["note"].(string)) != size {
		t.Errorf("%d calls, and %d parked", len(trial.Calls), len(trial.Parked))
	}
	if stored := len(testkit.Read(filepath.Join(run.Out, "trials.jsonl"))); stored < 2*calls*size {
		t.Errorf("the record has only %d bytes", stored)
	}
}

func TestIntegrationTheServerGoesAway(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	f := s.fleet(t, clerk("puppet; "+stall)+live+scenario("pay", 2, refund, ""))
	f.worker("a", 1)
	run := f.run(nil, "--parallel", "2", "--worker-wait", "0s")
	f.awaitLines("there", 1)
	s.Kill()
	testkit.Contains(t, run.Wait(3).Stderr, "cannot reach Temporal")
	// The trial that wrote is on record, so that a resumed run does not write again.
	if trials := run.Trials(); len(trials) != 1 || trials[0].Verdict != record.Error {
		t.Errorf("%+v", trials)
	}
}
