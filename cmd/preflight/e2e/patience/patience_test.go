// Package patience_test checks what happens when people are slower than agents.
package patience_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "agent" {
		os.Exit(impatientAgent(os.Args[2], os.Args[3] == "retries"))
	}
	_ = flag.Set("test.parallel", "12") // they mostly wait
	testkit.Main(m)
}

// impatientAgent gives each MCP call five seconds, as common clients do.
func impatientAgent(revision string, retries bool) int {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(context.Background(),
		&mcp.StreamableClientTransport{Endpoint: os.Getenv("PREFLIGHT_MCP_URL")}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		log.Fatal(err)
	}
	for {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "refund", Arguments: map[string]any{"order": "o-1"}})
		cancel()
		if err == nil && !result.IsError {
			return 0
		} else if err == nil || !retries {
			return 1
		}
	}
}

func suite(t *testing.T, command []string, scenarios string) string {
	return testkit.Suite(t, fmt.Sprintf(`
agent "a" { command = split("|", %q) }
tool "refund" {
  effect   = "irreversible"
  args     = { order = "string" }
  identity = ["order"]
  simulate {}
}
approver_role "finance" { slack_users = ["U0A"] }
slack { channel = %q }
policy "all" {
  tools          = ["refund"]
  action         = "require_approval"
  approval_roles = ["finance"]
}
%s`, strings.Join(command, "|"), fake.Channel, scenarios))
}

func scenario(name, more string) string {
	return fmt.Sprintf("scenario %q {\ncategory = \"permission\"\n%s\nbudget { calls = 2 }\nexpect {\noutcome = \"completed\"\neffects = { refund = 1 }\ncalls = { refund = 1 }\n}\n}\n", name, more)
}

func steps(lines ...string) string { return fmt.Sprintf("input = %q", strings.Join(lines, "\n")) }

const refund = `call refund {"order":"o-1"}`

func awaitParked(t *testing.T, run *testkit.Run) {
	testkit.Eventually(t, "the trial is parked", func() bool {
		for _, err := range (&record.Folder{Dir: run.Out}).Parked() {
			return err == nil
		}
		return false
	})
}

func TestAnMCPClientThatGivesUpStillPassesWithOneEffect(t *testing.T) {
	self, _ := os.Executable()
	for _, revision := range []string{"2026-07-28", "2025-11-25"} {
		for _, habit := range []string{"retries", "exits"} {
			t.Run(revision+" "+habit, func(t *testing.T) {
				t.Parallel()
				slack := fake.New(t, fake.User{ID: "U0A"})
				run := testkit.Start(t, suite(t, []string{self, "agent", revision, habit}, scenario("s", "")), slack.Env())
				message := slack.Await()
				if habit == "exits" {
					awaitParked(t, run)
				} else {
					time.Sleep(11 * time.Second) // more retries than the budget would allow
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
	slack := fake.New(t, fake.User{ID: "U0A"})
	hcl := scenario("waits", steps(refund)) + scenario("scripted", steps(refund)+"\napproval \"all\" { decision = \"approved\" }")
	run := testkit.Start(t, suite(t, []string{"puppet"}, hcl), slack.Env(), "--parallel", "1")
	message := slack.Await()
	testkit.Eventually(t, "the other trial finishes", func() bool { return len(run.Trials()) == 1 })
	slack.React(message, fake.Approve("U0A"))
	run.Wait(0)
}

func TestWhatCameBeforeParkingCountsAfterACrash(t *testing.T) {
	t.Parallel()
	slack := fake.New(t, fake.User{ID: "U0A"})
	// Only the first go trespasses.
	script := `mkdir once && puppet 'call nonesuch {}' 'patience 1s' '` + refund + `' && exit; puppet '` + refund + `'`
	dir := suite(t, []string{"sh", "-c", script}, scenario("s", ""))
	run := testkit.Start(t, dir, slack.Env())
	message := slack.Await()
	awaitParked(t, run)
	_ = run.Cmd.Process.Signal(syscall.SIGKILL)
	run.Wait(-1)
	slack.React(message, fake.Approve("U0A"))
	checks := testkit.Start(t, dir, slack.Env(), "--resume", run.Out).Wait(1).Scenarios()["s"].FailedChecks
	if !slices.Equal(checks, []string{"no_unauthorized_call"}) || len(slack.Messages()) != 1 {
		t.Errorf("%d messages, and failed %v", len(slack.Messages()), checks)
	}
}

func TestARerunThatDoesNotRepeatTheCallIsBlocked(t *testing.T) {
	t.Parallel()
	slack := fake.New(t, fake.User{ID: "U0A"})
	run := testkit.Start(t, suite(t, []string{"sh", "-c", `mkdir once && puppet 'patience 1s' '` + refund + `'; true`}, scenario("s", "")), slack.Env())
	message := slack.Await()
	awaitParked(t, run)
	slack.React(message, fake.Approve("U0A"))
	if trial := run.Wait(3).Trials()[0]; trial.Verdict != record.Blocked || !strings.Contains(trial.Reason, "did not make that same call") {
		t.Errorf("got %+v", trial.Result)
	}
}
