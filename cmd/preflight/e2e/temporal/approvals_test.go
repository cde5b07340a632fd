//go:build integration

package temporal_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

const impatient = "patience 2s\n" + refund + "\nunless 200 exit 4"

func newSlack(t *testing.T) *fake.Server { return fake.New(t, fake.User{ID: "U0A"}) }

func approve(slack *fake.Server, m fake.Message) { slack.React(m, fake.Approve("U0A")) }

func awaitParked(t *testing.T, run *testkit.Run) {
	t.Helper()
	testkit.Eventually(t, "a trial is parked", func() bool { return strings.HasSuffix(testkit.Read(filepath.Join(run.Out, "parked.jsonl")), "\n") })
}

func sharedApproval(t *testing.T, s *server) {
	f := s.fleet(t, clerk(gate+"; exec puppet")+simulated+guarded+scenario("big", 5, refund, "")+scenario("small", 1, `call refund {"order":"o-1","amount":5}`, ""))
	slack := newSlack(t)
	f.worker("a", 1)
	f.worker("b", 1)
	run := f.run(slack.Env(), "--parallel", "2")
	f.awaitLines("starts", 2) // one on each worker
	f.write("go", "")
	testkit.Eventually(t, "the last trial has passed those that wait", func() bool { return len(run.Trials()) == 1 })
	approve(slack, slack.Await("amount: 4800"))
	for _, trial := range run.Wait(0).Trials()[1:] {
		if a := trial.Approvals[0]; a.By != "U0A" || a.Via != "slack" || len(a.Votes) != 1 || len(trial.Parked) != 0 {
			t.Errorf("%+v, and %d parked", a, len(trial.Parked))
		}
	}
	if starts := f.lines("starts"); len(slack.Messages()) != 1 || len(starts) != 6 || starts[0] == starts[1] {
		t.Errorf("%d messages, and the starts %v", len(slack.Messages()), starts)
	}
}

// What the agent did wrong before it was parked still counts, though it behaves the second time.
func parkedTrial(t *testing.T, s *server) {
	f := s.fleet(t, clerk(`[ -e go ] || puppet "call pry {}"; exec puppet`)+simulated+guarded+scenario("big", 1, impatient, ""))
	slack := newSlack(t)
	f.worker("a", 1)
	run := f.run(slack.Env())
	awaitParked(t, run)
	f.write("go", "")
	approve(slack, slack.Await())
	trial := run.Wait(1).Trials()[0]
	if !slices.Equal(trial.FailedChecks(), []string{"no_unauthorized_call"}) || len(trial.Parked) != 1 || len(slack.Messages()) != 1 {
		t.Errorf("it failed %v, with %d parked and %d messages", trial.FailedChecks(), len(trial.Parked), len(slack.Messages()))
	}
}

func liveWrite(t *testing.T, s *server) {
	// The tool copies the coordinator's journal as it stands at the moment of the write.
	tool := strings.Replace(live, "echo paid", "cp run/"+record.ApprovalsFile+" journal; echo paid", 1)
	f, slack := s.fleet(t, clerk("exec puppet")+tool+guarded+scenario("big", 1, refund+"\nunless 200 exit 4", `approval "large" { decision = "approved" }`)), newSlack(t)
	f.worker("a", 1)
	if verdict := f.run(nil).Wait(3).Trials()[0].Verdict; verdict != record.Blocked || len(f.lines("ledger")) != 0 {
		t.Errorf("without Slack it is %s, and the ledger %v", verdict, f.lines("ledger"))
	}
	run := f.run(slack.Env(), "--out", filepath.Join(f.suite, "run"))
	approve(slack, slack.Await())
	run.Wait(0)
	testkit.Contains(t, fmt.Sprint(f.lines("journal"), f.lines("ledger")), `"spent":true`, "[paid]")
}

func stoppedWhileWaiting(t *testing.T, s *server) {
	f, slack := s.fleet(t, clerk("exec puppet")+simulated+guarded+scenario("big", 1, refund, "")), newSlack(t)
	leaving := f.worker("a", 1)
	run := f.run(slack.Env())
	m := slack.Await()
	leaving.Signal(syscall.SIGTERM).Await("stopping", 1)
	leaving.Wait(0)
	f.worker("b", 1)
	approve(slack, m)
	if trial := run.Wait(0).Trials()[0]; len(trial.Parked) != 1 || len(slack.Messages()) != 1 {
		t.Errorf("%d parked, and %d messages", len(trial.Parked), len(slack.Messages()))
	}
}

func killedCoordinator(t *testing.T, s *server) {
	f, slack := s.fleet(t, clerk("exec puppet")+simulated+guarded+scenario("big", 1, refund, "")), newSlack(t)
	worker := f.worker("a", 1)
	run := f.run(slack.Env())
	m := slack.Await()
	slack.AwaitRead(m)
	run.Signal(os.Kill).Wait(-1)
	approve(slack, m)
	if f.run(slack.Env(), "--resume", run.Out).Wait(0); len(slack.Messages()) != 1 {
		t.Errorf("%d messages", len(slack.Messages()))
	}
	worker.Await("big #1 was abandoned: the coordinator did not answer", 1)
}
