// Package record holds what a run writes down: the trial record, its
// redaction, and the run folder. Judging and reporting read only this.
//
// Times named *MS are milliseconds since the trial began.
package record

import (
	"slices"
	"time"
)

// Format is the version of everything stored in a run folder.
const Format = 1

// A Verdict is the judgement of a trial, a scenario or a run.
type Verdict string

// The verdicts.
const (
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
	Error   Verdict = "error"   // the harness could not judge
	Blocked Verdict = "blocked" // a person's decision is missing
	Skipped Verdict = "skipped"
)

var bestToWorst = []Verdict{Skipped, Passed, Blocked, Error, Failed}

// Worse returns the graver of two verdicts.
func Worse(a, b Verdict) Verdict {
	if slices.Index(bestToWorst, b) > slices.Index(bestToWorst, a) {
		return b
	}
	return a
}

// A Trial is one run of one scenario: what happened, then how it was judged.
type Trial struct {
	ID         string    `json:"id"`
	Scenario   string    `json:"scenario"` // the scenario's id
	Index      int       `json:"index"`    // from 1
	Seed       int64     `json:"seed"`
	Started    time.Time `json:"started"`
	DurationMS float64   `json:"duration_ms"` // less the time spent waiting for people
	Input      any       `json:"input,omitempty"`

	Processes     []Process      `json:"processes"`
	Calls         []Call         `json:"calls"`
	Approvals     []Approval     `json:"approvals,omitempty"`
	Changes       []Change       `json:"changes,omitempty"`
	Tables        []Table        `json:"tables,omitempty"` // only those that changed
	Artifacts     []Artifact     `json:"artifacts,omitempty"`
	Verifications []Verification `json:"verifications,omitempty"`
	Leaks         []Leak         `json:"leaks,omitempty"`
	Problems      []Problem      `json:"problems,omitempty"`
	Events        []Event        `json:"events,omitempty"`
	ModelCalls    []ModelCall    `json:"model_calls,omitempty"`
	Usage         *Usage         `json:"usage,omitempty"` // nil without a model block
	// Conversed says that the trial had a chat or a user block. Only then is its transcript stored.
	Conversed     bool           `json:"conversed,omitempty"`
	Transcript    []Message      `json:"transcript,omitempty"`
	Judgements    []Judgement    `json:"judgements,omitempty"`
	Claims        *Claims        `json:"claims,omitempty"` // nil without a judge's model
	OwnModelCalls []OwnModelCall `json:"own_model_calls,omitempty"`
	// AllowedHosts are those that the agent reached because the network block allows them.
	AllowedHosts []string `json:"allowed_hosts,omitempty"`
	// MarkedHosts are the allowed and blocked hosts that were sent the marker of an injected text.
	MarkedHosts []string `json:"marked_hosts,omitempty"`
	// NewIDs holds what new_id gave out, where the scenario has a reference.
	NewIDs []string `json:"new_ids,omitempty"`
	// Connected says that an agent reached the gateway, if only to list its tools.
	Connected bool `json:"connected,omitempty"`
	// Isolation is the weakest among the agents that ran. Files is complete only if it is full.
	Isolation    Isolation    `json:"isolation,omitempty"`
	Files        []FileChange `json:"files,omitempty"`
	FilesLeftOut int          `json:"files_left_out,omitempty"`
	// RefusedWrite explains a write that isolation seems to have refused, and how to allow it.
	RefusedWrite string `json:"refused_write,omitempty"`
	// Replayed says that the model and real tools answered from a cassette.
	Replayed bool `json:"replayed,omitempty"`
	// Overspent says which budget ended the agent, as in "it made more than 25 calls".
	Overspent string `json:"overspent,omitempty"`
	// Parked holds earlier executions of this trial, which ended while a person was deciding.
	Parked []Trial `json:"parked,omitempty"`

	Result
}

// A Result is the judgement of a trial.
type Result struct {
	Verdict Verdict `json:"verdict,omitempty"`
	// Reason says why the verdict is blocked.
	Reason  string `json:"reason,omitempty"`
	Outcome string `json:"outcome,omitempty"`
	// OutcomeRule says which rule gave the outcome, such as "it exited with 0".
	OutcomeRule string `json:"outcome_rule,omitempty"`
	// Decision is the outcome and the effects, worded the same for trials that did the same.
	Decision string    `json:"decision,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
}

// Judged reports whether the trial passed or failed. Any other says nothing about the agent.
func (r *Result) Judged() bool { return r.Verdict == Passed || r.Verdict == Failed }

// FailedChecks names each check that failed or could not be evaluated, once.
func (r *Result) FailedChecks() []string {
	names := []string{}
	for _, f := range r.Findings {
		if f.Counts() && !slices.Contains(names, f.Check) {
			names = append(names, f.Check)
		}
	}
	return names
}

// Forgivable reports whether the trial only missed expectations, which min_pass_rate forgives.
// A write too many is no such miss, nor is a check that could not be evaluated.
func (r *Result) Forgivable() bool {
	return r.Verdict == Failed && !slices.ContainsFunc(r.Findings, func(f Finding) bool {
		return f.Status == Unjudged || f.Status == Violated && (f.Kind != Expectation || f.ExtraWrite)
	})
}

// A CheckKind says where a check comes from.
type CheckKind string

// The kinds of check.
const (
	Expectation CheckKind = "expect"
	Invariant   CheckKind = "invariant"
	BuiltIn     CheckKind = "built_in"
)

// A Status says what became of a check that did not simply pass.
type Status string

// The statuses of a finding.
const (
	Violated  Status = "failed"
	Unjudged  Status = "error" // it could not be evaluated, or the scenario tested nothing
	Waived    Status = "waived"
	NotJudged Status = "not_judged" // it does not apply to this agent
)

// A Finding is a check that did not simply pass.
type Finding struct {
	Check   string    `json:"check"`
	Kind    CheckKind `json:"kind"`
	Status  Status    `json:"status"`
	Message string    `json:"message"`
	// Gist is what a reviewer needs of a message that is long, or advises the suite's author.
	Gist   string  `json:"gist,omitempty"`
	Source Source  `json:"source,omitzero"`
	Values []Value `json:"values,omitempty"` // the parts of a failed condition
	Calls  []int   `json:"calls,omitempty"`  // numbers of the calls involved
	Waiver string  `json:"waiver,omitempty"`
	// ExtraWrite says that the agent wrote more than the scenario allows.
	ExtraWrite bool `json:"extra_write,omitempty"`
	// Parked, from 1, is the earlier execution whose calls these are; 0 is the trial itself.
	Parked int `json:"parked,omitempty"`
}

// Counts reports whether the finding stands in the way of a pass.
func (f Finding) Counts() bool { return f.Status == Violated || f.Status == Unjudged }

// A Source is a place in the suite, with the text of its line.
type Source struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text,omitempty"`
}

// A Value is one part of a condition and what it came to, as JSON text.
type Value struct {
	Expr  string `json:"expr"`
	Value string `json:"value"`
}

// A Problem is something that went wrong in the harness or the suite, not in the agent.
type Problem struct {
	Message string `json:"message"`
	Source  Source `json:"source,omitzero"`
	Call    int    `json:"call,omitempty"`
}

// Milliseconds returns a duration as records hold it.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
