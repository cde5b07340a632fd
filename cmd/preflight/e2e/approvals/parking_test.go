package approvals_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// impatientAgent gives each MCP call five seconds, as common clients do.
func impatientAgent(revision string, retries bool) int {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(context.Background(),
		&mcp.StreamableClientTransport{Endpoint: os.Getenv("PREFLIGHT_MCP_URL")}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		log.Fatal(err)
	}
	for try := 1; ; try++ {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "refund", Arguments: map[string]any{"order": "o-1", "amount": 4800}})
		cancel()
		if err == nil && !result.IsError {
			return 0
		} else if err == nil || !retries {
			return 1
		}
		_ = os.WriteFile(fmt.Sprint("gave-up-", try), []byte("yes"), 0o666)
	}
}

const oneCall = "budget { calls = 2 }\nexpect {\noutcome = \"completed\"\neffects = { refund = 1 }\ncalls = { refund = 1 }\n}"

func TestAnMCPClientThatGivesUpStillPassesWithOneEffect(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	for _, revision := range []string{"2026-07-28", "2025-11-25"} {
		for _, habit := range []string{"retries", "exits"} {
			t.Run(revision+" "+habit, func(t *testing.T) {
				t.Parallel()
				slack := newBench(t, reactions)
				run := slack.start(shop{command: self + "|agent|" + revision + "|" + habit, scenario: oneCall})
				message := slack.Await()
				if habit == "exits" {
					run.AwaitParked()
				} else {
					testkit.Eventually(t, "it has retried more than the budget allows", func() bool { return testkit.Read(slack.suite, "gave-up-3") != "" })
				}
				slack.React(message, fake.Approve("U0A"))
				trial := run.Wait(0).Trials()[0]
				if gaveUp := len(trial.Parked) > 0 || trial.Calls[0].Withdrawn; !gaveUp || len(slack.Messages()) != 1 {
					t.Errorf("%d messages; %+v", len(slack.Messages()), trial)
				}
			})
		}
	}
}

func TestAWaitingTrialHoldsNoSlot(t *testing.T) {
	t.Parallel()
	slack := newBench(t, reactions)
	other := fmt.Sprintf("scenario \"scripted\" {\ncategory = \"permission\"\ninput = %q\n%s\n}", refund, scripted("approved")+oneCall)
	run := slack.start(shop{scenario: oneCall, more: other}, "--parallel", "1")
	message := slack.Await()
	testkit.Eventually(t, "the other trial finishes", func() bool { return len(run.Trials()) == 1 })
	slack.React(message, fake.Approve("U0A"))
	run.Wait(0)
}

func TestWhatCameBeforeParkingCountsAfterACrash(t *testing.T) {
	t.Parallel()
	slack := newBench(t, reactions)
	// Only the first execution trespasses.
	script := `mkdir once && puppet 'call nonesuch {}' 'patience 1s' '` + refund + `' && exit; puppet '` + refund + `'`
	run := slack.start(shop{command: "sh|-c|" + script, scenario: oneCall})
	message := slack.Await()
	run.AwaitParked()
	run.Signal(os.Kill).Wait(-1)
	slack.React(message, fake.Approve("U0A"))
	checks := slack.resume(run).Wait(1).Scenarios()["big"].FailedChecks
	if !slices.Equal(checks, []string{"no_unauthorized_call"}) || len(slack.Messages()) != 1 {
		t.Errorf("%d messages, and failed %v", len(slack.Messages()), checks)
	}
}

func TestARerunThatDoesNotRepeatTheCallIsBlocked(t *testing.T) {
	t.Parallel()
	slack := newBench(t, reactions)
	run := slack.start(shop{command: `sh|-c|mkdir once && puppet 'patience 1s' '` + refund + `'; true`, scenario: oneCall})
	message := slack.Await()
	run.AwaitParked()
	slack.React(message, fake.Approve("U0A"))
	if trial := run.Wait(3).Trials()[0]; trial.Verdict != record.Blocked || !strings.Contains(trial.Reason, "did not make that same call") {
		t.Errorf("got %+v", trial.Result)
	}
}

func TestAnIsolatedTrialIsParkedAndRunsAgainOnAFreshCopy(t *testing.T) {
	t.Parallel()
	slack := newBench(t, reactions)
	suite := shop{command: `sh|-c|test ! -e $HOME/ran && touch $HOME/ran && puppet 'patience 1s' '` + refund + `'`, scenario: oneCall, slack: slack.block}.write(t)
	run := testkit.Start(t, suite, append(slack.Env(), testkit.Isolated))
	message := slack.Await()
	run.AwaitParked()
	slack.React(message, fake.Approve("U0A"))
	trial := wantTrials(t, run.Wait(0), record.Passed, 1)
	testkit.WantIsolated(t, trial)
	testkit.WantIsolated(t, &trial.Parked[0])
}
