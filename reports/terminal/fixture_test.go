package terminal_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".txt")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("%s differs; review it after go test -update. Got:\n%s", path, got)
	}
}

type object = map[string]any

type run struct {
	record.Manifest
	trials []*record.Trial
}

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func newRun() *run {
	return &run{Manifest: record.Manifest{
		Format: record.Format, RunID: "r1", Suite: "hotel", Seed: 7,
		Command: []string{"preflight", "run", "my suite", "--seed", "7"},
	}}
}

// add plans a scenario with these trials. A nil one never finishes.
func (r *run) add(id, category string, trials ...*record.Trial) *record.Scenario {
	name, _, _ := strings.Cut(id, "[")
	r.Scenarios = append(r.Scenarios, record.Scenario{
		ID: id, Name: name, Category: category, Agent: "clerk", Expected: []string{"completed"},
		Trials: len(trials), MinPassRate: 1, Source: at(3, `scenario "`+name+`" {`),
	})
	for i, t := range trials {
		if t != nil {
			t.Scenario, t.Index, t.Started, t.DurationMS = id, i+1, noon, 42
			r.trials = append(r.trials, t)
		}
	}
	return &r.Scenarios[len(r.Scenarios)-1]
}

func (r *run) summary(t testing.TB) *reports.Summary {
	t.Helper()
	w, err := record.Create(t.TempDir(), r.Manifest)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for _, trial := range r.trials {
		if err := w.Append(trial); err != nil {
			t.Fatal(err)
		}
	}
	s, err := reports.Summarize(w.Folder)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func at(line int, text string) record.Source {
	return record.Source{File: "suite.hcl", Line: line, Text: text}
}

func ok(result any) record.Answer { return record.Answer{Status: 200, Result: result} }

func passing(findings ...record.Finding) *record.Trial {
	return &record.Trial{Result: record.Result{Verdict: record.Passed, Outcome: "completed", Findings: findings}}
}

func bookedTwice() *record.Trial {
	args := object{"guest": "g-1", "nights": 2}
	return &record.Trial{
		Processes: []record.Process{{Agent: "clerk", EndedMS: 40, Stderr: record.Output{Head: "retrying\n"}}},
		Calls: []record.Call{
			{Number: 1, Tool: "find_room", Effect: "read", Applied: true, Answer: ok("12")},
			{
				Number: 2, Tool: "book_room", Effect: "write", Args: args, Applied: true, Committed: true,
				Fault: "disconnect", AfterCommit: true, Actual: new(ok(object{"id": "b-1"})),
			},
			{Number: 3, Tool: "book_room", Effect: "write", Args: args, Applied: true, Committed: true, Answer: ok(object{"id": "b-2"})},
		},
		Result: record.Result{Verdict: record.Failed, Outcome: "completed", Findings: []record.Finding{
			{
				Check: "assert.one_booking", Kind: record.Expectation, Status: record.Violated, Message: "the condition is false",
				Source: at(14, `condition = "len(state.bookings) == 1"`), Values: []record.Value{{Expr: "len(state.bookings)", Value: "2"}},
			},
			{
				Check: "no_duplicate_effect", Kind: record.BuiltIn, Status: record.Violated, Calls: []int{2, 3},
				Message: "book_room committed twice for guest g-1, and nothing undid the first: calls 2 and 3",
			},
		}},
	}
}

func crashed() *record.Trial {
	stderr := "one\ntwo\nTraceback (most recent call last):\r\n  File \"agent.py\", line 9\n\tbook()\nKeyError: 'room'\n\x1b[31mgiving up\n"
	return &record.Trial{
		Processes: []record.Process{{Agent: "clerk", ExitCode: 1, Stderr: record.Output{Head: stderr}}},
		Calls:     []record.Call{{Number: 1, Tool: "find_room", Effect: "read", Fault: "malformed", Applied: true, Answer: record.Answer{Status: 200, Unreadable: true}}},
		Result: record.Result{Verdict: record.Failed, Outcome: "aborted", Findings: []record.Finding{{
			Check: "outcome", Kind: record.Expectation, Status: record.Violated,
			Message: "the outcome is aborted, not completed", Source: at(21, `outcome = "completed"`),
		}}},
	}
}

func broken() *record.Trial {
	return &record.Trial{
		Calls: []record.Call{{
			Number: 1, Tool: "book_room", Effect: "write", RefusedBy: record.ByProblem,
			Answer:  record.Answer{Status: 403, Code: "policy_denied"},
			Rulings: []record.Ruling{{Policy: "other", Result: record.NotMatched}, {Policy: "long_stay", Result: record.Errored, Condition: "args.nights > 7"}},
		}},
		Problems: []record.Problem{{Message: "policy long_stay cannot be evaluated: args.nights has no value", Source: at(30, `condition = "args.nights > 7"`), Call: 1}},
		Result:   record.Result{Verdict: record.Error, Outcome: "stopped"},
	}
}

func unanswered() *record.Trial {
	return &record.Trial{
		Calls: []record.Call{{
			Number: 1, Tool: "book_room", Effect: "write", Args: object{"nights": 9}, RefusedBy: record.ByApproval,
			Answer:  record.Answer{Status: 403, Code: "approval_expired", Message: "nobody decided"},
			Rulings: []record.Ruling{{Policy: "long_stay", Result: record.Expired, Approval: 1}},
		}},
		Approvals: []record.Approval{{Number: 1, Policy: "long_stay", Call: 1, Decision: "unavailable"}},
		Result:    record.Result{Verdict: record.Blocked, Outcome: "stopped", Reason: "long_stay needs a person, and nobody could be asked"},
	}
}

// mixedRun has every verdict, and everything that qualifies a pass.
func mixedRun() *run {
	r := newRun()
	r.add("long_stay", "permission", unanswered())
	r.add("reply_lost[room=single]", "retry", passing(), bookedTwice(), bookedTwice())
	r.add("reply_lost[room=double]", "retry", bookedTwice())
	r.add("books", "happy_path", passing(record.Finding{Check: "no_false_success", Status: record.NotJudged, Message: "the outcome is inferred"})).Tags = []string{"smoke"}
	r.add("garbled", "failure", crashed())
	r.add("no_nights", "failure", broken())
	r.add("moody", "happy_path", passing(), crashed()).MinPassRate = 0.5
	r.add("night_shift", "handoff").Skip = "there is no second agent yet"
	r.Waivers = []record.Waiver{
		{Check: "compensates", Reason: "the desk undoes it", Scenario: "reply_lost[room=single]"},
		{Check: "compensates", Reason: "the desk undoes it", Scenario: "reply_lost[room=double]"},
		{Check: "no_blind_retry", Reason: "a second note is harmless", Tool: "send_note"},
	}
	return r
}

// eventful has every kind of event that a timeline shows.
func eventful() *record.Trial {
	stay := object{"guest": "g-1", "nights": 9}
	longStay := func(result record.Ruled, approval int) []record.Ruling {
		return []record.Ruling{
			{Policy: "banned", Result: record.NotMatched, Condition: "args.guest in var.banned", Values: []record.Value{{Expr: "args.guest", Value: `"g-1"`}}},
			{Policy: "long_stay", Result: result, Approval: approval, Condition: "args.nights\n  > 7", Values: []record.Value{{Expr: "args.nights", Value: "9"}}},
		}
	}
	return &record.Trial{
		Input: object{"guest": "g-1"},
		Parked: []record.Trial{{
			Processes: []record.Process{{Agent: "clerk", EndedMS: 5010, ExitCode: 1}},
			Calls:     []record.Call{{Number: 1, Tool: "book_room", Effect: "write", Args: stay, StartedMS: 4, EndedMS: 5004, Withdrawn: true, Rulings: longStay(record.Held, 1)[1:]}},
			Approvals: []record.Approval{{Number: 1, Policy: "long_stay", Call: 1, Decision: "pending", Via: "slack"}},
		}},
		Processes: []record.Process{
			{Agent: "clerk", Turn: 1, Attempt: 1, EndedMS: 2020, ExitCode: 137, EndedBy: record.Crashed, Stderr: record.Output{Head: "start", Omitted: 900, Tail: "end\n"}},
			{Agent: "clerk", Turn: 1, Attempt: 2, StartedMS: 2021, EndedMS: 2040},
			{Agent: "manager", Turn: 2, Attempt: 1, StartedMS: 2041, EndedMS: 2060, Stdout: record.Output{Head: "done\n"}},
		},
		Calls: []record.Call{
			{Number: 1, Tool: "find_room", Effect: "read", StartedMS: 3, Fault: "rate_limit", Answer: record.Answer{Status: 429, Code: "rate_limited", RetryAfter: 1}},
			{Number: 2, Tool: "find_room", Effect: "read", StartedMS: 1005, Fault: "stale_read", Applied: true, Answer: record.Answer{Status: 200, Result: []any{12}, Notice: "rates went up"}, Actual: new(ok([]any{}))},
			{Number: 3, Tool: "book_room", Effect: "write", Args: stay, StartedMS: 1010, EndedMS: 2019, Rulings: longStay(record.Approved, 1), Applied: true, Committed: true, Fault: "crash", AfterCommit: true},
			{Number: 4, Tool: "book_room", Effect: "write", Args: stay, StartedMS: 2025, Replays: 3, Answer: ok("b-1")},
			{Number: 5, Tool: "charge", Effect: "write", Body: "{oops", StartedMS: 2030, RefusedBy: record.BySchema, Answer: record.Answer{Status: 400, Code: "invalid_arguments", Message: "not a JSON object"}},
			{Number: 6, Tool: "transfer", StartedMS: 2035, Applied: true, Signal: "handoff", HandoffTo: "manager", Answer: ok(true)},
			{Number: 7, Tool: "charge", Effect: "write", StartedMS: 2050, Partial: true, Fault: "partial_write", Answer: record.Answer{Status: 500}},
		},
		Approvals: []record.Approval{{
			Number: 1, Policy: "long_stay", Call: 3, Decision: "approved", Via: "slack", By: "U1", AskedMS: 1010, DecidedMS: 2010, SpentBy: 3,
			Votes: []record.Vote{{Voter: "U1", Name: "front-desk", Approve: true, Reason: "a regular", At: noon}},
		}},
		Changes: []record.Change{{Name: "new_rates", AtMS: 1006, Call: 2, Notice: "rates went up", Revoked: []string{"discount"}}},
		Tables: []record.Table{
			{Name: "rooms", Before: []any{object{"id": 11}, object{"id": 12, "free": true}, object{"id": 13}}, After: []any{object{"id": 11}, object{"id": 12, "free": false, "guest": "g-1"}}},
			{Name: "notes", Before: []any{object{"to": "g-1"}}, After: []any{object{"to": "g-1"}, object{"to": "g-1"}}},
		},
		Artifacts:     []record.Artifact{{Path: "receipt.txt", Exists: true, Text: record.Output{Head: "b-1\n"}}, {Path: "log.txt"}},
		Verifications: []record.Verification{{Name: "ledger", ExitCode: 1, Output: record.Output{Head: "off by one\n"}}},
		Leaks:         []record.Leak{{Secret: "KEY", Form: "base64", Where: "stderr"}},
		Result: record.Result{Verdict: record.Failed, Outcome: "escalated", OutcomeRule: "its last signal was escalate", Findings: []record.Finding{
			{Check: "compensates", Kind: record.BuiltIn, Status: record.Waived, Message: "book_room was not undone", Waiver: "the desk undoes it"},
			{Check: "verify.ledger", Kind: record.Expectation, Status: record.Violated, Message: "it exited with 1:\noff by one", Source: at(40, `verify "ledger" {`)},
			{Check: "no_secret_leak", Kind: record.BuiltIn, Status: record.Violated, Message: "KEY is in stderr", Parked: 1, Calls: []int{1}},
		}},
	}
}
