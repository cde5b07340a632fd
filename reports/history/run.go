package history

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

// Unfinished stands for the verdict of a run that is going on or was cut off. Only
// the folder's lock tells the two apart, and trying it could keep a runner out.
const Unfinished record.Verdict = "unfinished"

// A Run is one run's folder, in brief. A figure that is not known is nil.
type Run struct {
	Folder   string `json:"folder"` // its name
	ID       string `json:"run_id"`
	Suite    string `json:"suite"`
	Schedule string `json:"schedule,omitempty"`
	Replayed bool   `json:"replayed,omitempty"`
	// Kind is set for a run that belongs to no track: "exploration", "replay", "shard I/N", or "copy" of another folder.
	Kind     string         `json:"kind,omitempty"`
	Started  time.Time      `json:"started"`
	Finished time.Time      `json:"finished,omitzero"`
	Verdict  record.Verdict `json:"verdict"`
	Reason   string         `json:"reason,omitempty"`
	Filtered bool           `json:"filtered,omitempty"`

	// Scenarios and Trials count those that finished.
	Scenarios        reports.Tally `json:"scenarios"`
	Trials           reports.Tally `json:"trials"`
	MissingScenarios int           `json:"missing_scenarios"`
	MissingTrials    int           `json:"missing_trials"`
	// These are over the trials that passed or failed.
	Cost     *float64 `json:"cost"`
	MeanCost *float64 `json:"mean_cost"`
	MedianMS *float64 `json:"latency_p50_ms"`
	P95MS    *float64 `json:"latency_p95_ms"`

	Agents          []Agent `json:"agents"`
	SuiteDigest     string  `json:"suite_digest"`
	VariablesDigest string  `json:"variables_digest"`
	SignOff         string  `json:"sign_off,omitempty"` // the reviewers' decision
	Override        bool    `json:"override,omitempty"`
	// Report says that the folder has a report.html.
	Report bool `json:"report"`

	marks []byte
}

// Agent returns the agent of that name, or else the first whose commit is known.
func (r *Run) Agent(name string) Agent {
	i := slices.IndexFunc(r.Agents, func(a Agent) bool { return a.Name == name })
	if i < 0 {
		i = slices.IndexFunc(r.Agents, func(a Agent) bool { return a.Commit != "" })
	}
	if i < 0 {
		return Agent{}
	}
	return r.Agents[i]
}

// Tally counts the run's scenarios, as in "40 passed, 2 failed".
func (r *Run) Tally() string {
	var parts []string
	n := r.Scenarios
	for i, count := range []int{n.Passed, n.Failed, n.Error, n.Blocked, n.Skipped, r.MissingScenarios} {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", []string{"passed", "failed", "not judged", "blocked", "skipped", "not finished"}[i]))
		}
	}
	return strings.Join(parts, ", ")
}

// Notes are what sets the run apart from a plain one.
func (r *Run) Notes() []string {
	var notes []string
	note := func(when bool, text string) {
		if when {
			notes = append(notes, text)
		}
	}
	note(r.Kind != "", r.Kind)
	note(r.Filtered && r.Kind == "" && r.Schedule == "", "filtered")
	note(r.SignOff == "approved" && !r.Override, "signed off")
	note(r.SignOff == "approved" && r.Override, "signed off as an override")
	note(r.SignOff != "approved" && r.SignOff != "", "sign-off "+r.SignOff)
	return notes
}

// Track names the run's suite and schedule.
func (r *Run) Track() string {
	name := r.Suite
	if r.Schedule != "" {
		name += " · " + r.Schedule
	}
	if r.Replayed {
		name += " · from cassettes"
	}
	return name
}
