// Package reports turns a run's folder into one summary, from which every
// format is drawn. It reads records and knows nothing of the live engine.
package reports

import (
	"fmt"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/diff"
)

// A Summary is the judgement of a run. Its JSON form is report.json.
type Summary struct {
	Format  int            `json:"format"`
	RunID   string         `json:"run_id"`
	Verdict record.Verdict `json:"verdict"`
	// Headline is set for an exploration, and counts its findings.
	Headline string `json:"headline,omitempty"`
	// Interrupted says that some planned trial is not in the folder.
	Interrupted bool             `json:"interrupted"`
	Suite       string           `json:"suite"`
	Description string           `json:"description,omitempty"`
	Path        string           `json:"path"`
	Started     time.Time        `json:"started"`
	Seed        int64            `json:"seed"`
	Selection   record.Selection `json:"selection"`
	Command     []string         `json:"command"`
	Counts      Counts           `json:"counts"`
	// Reasons say why the verdict is what it is, and Caveats what it does not vouch for.
	Reasons []string `json:"reasons"`
	Caveats []string `json:"caveats"`
	// Filtered says that the selection left scenarios out, and Complete that all ran as the suite asks.
	Filtered bool `json:"filtered"`
	Complete bool `json:"complete"`
	Replayed bool `json:"replayed"`
	// Isolation is the weakest of the trials'.
	Isolation record.Isolation `json:"isolation"`
	// ScriptedModel counts the scenarios in which a script answered in the model's place.
	ScriptedModel int           `json:"scripted_model,omitempty"`
	OwnModels     []OwnModelUse `json:"own_models,omitempty"`
	// AllowedHosts are those that an agent reached because the network block allows them, sorted.
	AllowedHosts []string `json:"allowed_hosts,omitempty"`
	// OtherFiles names the suite's files that a run of one file left out.
	OtherFiles []string `json:"other_files,omitempty"`
	// Shard is "I/N" for one part of a run, whose gate is left to the merge.
	Shard       string        `json:"shard,omitempty"`
	Gate        []Requirement `json:"gate"`
	Decisions   Scorecard     `json:"decisions"`
	Reliability Scorecard     `json:"reliability"`
	// Categories has every category, tested or not. Causes are what went wrong, gravest first.
	Categories []Category `json:"categories"`
	Causes     []Cause    `json:"causes"`
	Coverage   []Gap      `json:"coverage"`
	Approvals  []Approval `json:"approvals"`
	// ApprovalsLeftOut counts those that are only in trials.jsonl.
	ApprovalsLeftOut int             `json:"approvals_left_out,omitempty"`
	Waivers          []record.Waiver `json:"waivers"`
	// Digest covers the run's evidence. A sign-off is bound to it.
	Digest      string              `json:"digest"`
	SuiteDigest string              `json:"suite_digest"`
	Provenance  record.Provenance   `json:"provenance"`
	SignOff     *record.SignOff     `json:"sign_off,omitempty"`
	Exploration *record.Exploration `json:"exploration,omitempty"`
	// Baseline compares the run with an earlier one, if it was given one.
	Baseline  *diff.Diff `json:"baseline,omitempty"`
	Scenarios []Scenario `json:"scenarios"`

	// Examples tell the first of the causes.
	Examples []Example `json:"-"`
	// LeftOut counts the further causes, for which no example was kept.
	LeftOut int `json:"-"`

	// Scheduled says that preflight serve began the run.
	Scheduled bool `json:"-"`

	purpose      string
	agentRan     bool
	staleSignOff bool
	signOffErr   error
	overrides    ratio
}

// Counts are a run's scenarios and trials by verdict.
type Counts struct {
	Scenarios Tally `json:"scenarios"`
	Trials    Tally `json:"trials"`
}

// A Tally counts verdicts.
type Tally struct {
	Total   int `json:"total"`
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Error   int `json:"error"`
	Blocked int `json:"blocked"`
	Skipped int `json:"skipped"`
}

// Add counts one verdict. One that it does not know is an error.
func (t *Tally) Add(verdict record.Verdict) {
	t.Total++
	switch verdict {
	case record.Passed:
		t.Passed++
	case record.Failed:
		t.Failed++
	case record.Blocked:
		t.Blocked++
	case record.Skipped:
		t.Skipped++
	default:
		t.Error++
	}
}

// Summarize judges the run in the folder. It holds one trial at a time, and a few examples.
func Summarize(folder *record.Folder) (*Summary, error) {
	m := &folder.Manifest
	s := &Summary{
		Format: m.Format, RunID: m.RunID, Suite: m.Suite, Description: m.Description, Path: m.Path,
		Started: m.Started, Seed: m.Seed, Selection: m.Selection, Command: m.Command,
		Waivers:   append([]record.Waiver{}, m.Waivers...),
		Scenarios: make([]Scenario, len(m.Scenarios)),
		Filtered:  len(m.Scenarios) < m.SuiteScenarios || len(m.OtherFiles) > 0, Replayed: m.Replayed, SuiteDigest: m.SuiteDigest, Provenance: m.Provenance,
		Scheduled: m.Schedule != nil, OtherFiles: m.OtherFiles, Isolation: record.NoIsolation, purpose: m.Purpose,
	}
	if err := s.bindSignOff(folder); err != nil {
		return nil, err
	}
	var err error
	if s.Exploration, err = folder.Exploration(); err != nil {
		return nil, err
	}
	decisions, reliability, coverage := newMeters(decisionFigures), newMeters(reliabilityFigures), newCoverageTally()
	tools := map[string]record.Tool{}
	for _, tool := range m.Tools {
		tools[tool.Name] = tool
	}
	approvals := &approvalTally{seen: map[string]bool{}}
	byID := make(map[string]*Scenario, len(m.Scenarios))
	for i, planned := range m.Scenarios {
		s.Scenarios[i] = newScenario(planned)
		byID[planned.ID] = &s.Scenarios[i]
		if planned.ScriptedModel && planned.Trials > 0 {
			s.ScriptedModel++
		}
	}
	for trial, err := range folder.Trials() {
		if err != nil {
			return nil, err
		}
		if err := byID[trial.Scenario].admit(trial); err != nil {
			return nil, fmt.Errorf("the run in %s is damaged: trial %d of %q %w; run the suite again", folder.Dir, trial.Index, trial.Scenario, err)
		}
		byID[trial.Scenario].add(trial)
		s.Counts.Trials.Add(trial.Verdict)
		approvals.add(trial)
		s.addIsolation(trial)
		s.addAllowedHosts(trial)
		s.addOwnModels(trial.ID, trial)
		if trial.Judged() {
			seen := observation{trial, byID[trial.Scenario], tools}
			decisions.add(seen)
			reliability.add(seen)
			coverage.add(byID[trial.Scenario], trial)
		}
	}
	s.judge()
	s.tallyCategories(m)
	s.findCauses()
	s.overrides = approvals.overrides
	s.Decisions, s.Reliability, s.Coverage = decisions.scorecard(s), reliability.scorecard(s), coverage.gaps(m)
	s.Approvals, s.ApprovalsLeftOut = approvals.all(), approvals.unlisted
	s.Gate = []Requirement{}
	if m.Shard == nil {
		if err := s.judgeGate(folder); err != nil {
			return nil, err
		}
	} else {
		s.Shard = fmt.Sprintf("%d/%d", m.Shard.Index, m.Shard.Of)
		if s.Counts.Scenarios.Total == s.Counts.Scenarios.Skipped {
			s.Verdict = record.Skipped // there were more shards than trials, and the merge answers for the whole
		}
	}
	s.explain(m)
	s.judgeExploration(m)
	s.checkSignOff(m.Gate)
	if err := s.compareWithBaseline(folder); err != nil {
		return nil, err
	}
	if err := s.gatherExamples(folder); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Summary) judge() {
	s.Verdict = record.Skipped
	for i := range s.Scenarios {
		scenario := &s.Scenarios[i]
		scenario.judge()
		scenario.measureRepeats()
		s.Counts.Scenarios.Add(scenario.Verdict)
		s.Verdict = record.Worse(s.Verdict, scenario.Verdict)
		s.Interrupted = s.Interrupted || scenario.Missing > 0
	}
	if s.Verdict == record.Skipped {
		s.Verdict = record.Error // nothing was tested
	}
}
