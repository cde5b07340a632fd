//go:build integration

package html_test

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// The puppet has no model, webhook or approver, so their records are added to a real trial's.
func TestIntegrationModelCallsEventsAndVotesAreDrawn(t *testing.T) {
	run := testkit.Start(t, testkit.Suite(t, hotel+scenarios), nil, "--only", "books", "--trials", "1").Wait(0)
	trial := run.Trials()[0]
	trial.Parked = []record.Trial{*trial}
	at := math.Ceil(trial.Calls[0].EndedMS) // whole, so that at+1 is exactly 1ms later
	trial.ModelCalls = []record.ModelCall{
		{Number: 1, Model: "small", Status: 429, Fault: "rate_limit", StartedMS: at, EndedMS: at + 1},
		{Number: 2, Model: "small", Status: 200, Tokens: &record.Tokens{Total: 42}, StartedMS: at + 1, EndedMS: at + 3},
	}
	trial.Events = []record.Event{
		{Number: 1, Type: "booked", Call: 1, EmittedMS: at, Deliveries: []record.Delivery{{Via: "webhook", AtMS: at, Status: 204, Duplicate: true}}},
		{Number: 2, Type: "paid", Call: 1, EmittedMS: at, Fault: "drop"},
	}
	trial.Approvals = []record.Approval{{Number: 1, Call: 1, Policy: "long_stay", Tool: "book", Decision: "approved", Via: "slack", By: "U1",
		Votes: []record.Vote{{Voter: "U1", Name: "reviewer", Approve: true, At: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}}}}
	line, err := json.Marshal(trial)
	if err == nil {
		err = os.WriteFile(filepath.Join(run.Out, "trials.jsonl"), append(line, '\n'), 0o600)
	}
	if err == nil {
		err = exec.Command("preflight", "report", run.Out).Run()
	}
	if err != nil {
		t.Fatal(err)
	}

	const vote = "reviewer (U1) approved at 2026-01-02 03:04:05 UTC"
	b := open(t, run)
	b.shows("#approvals", vote)
	b.click("#matrix .scenarios a")
	b.shows("#call-0-1", vote)
	b.shows("#call-1-1", "committed")
	b.shows("#trial", "Parked run 1", "model agent gateway world approver", "small: 429, tokens unknown, fault rate_limit 1ms", "42 tokens",
		"booked (the duplicate) posted to the agent, which answered 204", "; fault drop; never delivered")
}
