package diff

import (
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// maxNames bounds the fingerprints and model names that are kept for one scenario.
const maxNames = 20

// A Run is all that a comparison needs of a run. Its JSON form is baseline.json.
type Run struct {
	RunID           string            `json:"run_id"`
	Suite           string            `json:"suite"`
	SuiteDigest     string            `json:"suite_digest"`
	VariablesDigest string            `json:"variables_digest"`
	Seed            int64             `json:"seed"`
	Filtered        bool              `json:"filtered"`
	Replayed        bool              `json:"replayed"`
	Provenance      record.Provenance `json:"provenance"`
	Gate            []Requirement     `json:"gate"`
	Scenarios       []*Scenario       `json:"scenarios"`

	byID map[string]*Scenario
}

// A Scenario is how one scenario went.
type Scenario struct {
	ID           string         `json:"id"`
	Category     string         `json:"category"`
	Verdict      record.Verdict `json:"verdict"`
	Reason       string         `json:"reason,omitempty"`
	Finished     int            `json:"finished"`
	Passed       int            `json:"passed"`
	Failed       int            `json:"failed"`
	FailedChecks []string       `json:"failed_checks,omitempty"`
	// UnjudgedChecks are those of FailedChecks that no trial violated, as they could not be evaluated.
	UnjudgedChecks []string       `json:"unjudged_checks,omitempty"`
	Decisions      map[string]int `json:"decisions,omitempty"`
	Latency        sample         `json:"latency_ms,omitzero"`
	Cost           sample         `json:"cost,omitzero"`
	ModelNames     []string       `json:"models,omitempty"`
	Models         []string       `json:"model_fingerprints,omitempty"`
	Prompts        []string       `json:"prompt_fingerprints,omitempty"`
}

// A Requirement is how one requirement of the gate went.
type Requirement struct {
	Name    string         `json:"name"`
	Verdict record.Verdict `json:"verdict"`
	Message string         `json:"message"`
}

// Fits refuses a run of another suite, against which nothing could ever regress.
func (p *Run) Fits(m *record.Manifest) error {
	p.index()
	if p.Suite == m.Suite || slices.ContainsFunc(m.Scenarios, func(s record.Scenario) bool { return p.byID[s.ID] != nil }) {
		return nil
	}
	return fmt.Errorf("run %s is of the suite %q, which shares no scenario with %q; compare runs of one suite", p.RunID, p.Suite, m.Suite)
}

// ReadTrials adds what only the trials show: latency, cost, fingerprints and unjudged checks.
func (p *Run) ReadTrials(folder *record.Folder) error {
	p.index()
	violated := map[[2]string]bool{} // by scenario and check
	for t, err := range folder.Trials() {
		if err != nil {
			return err
		}
		r := p.byID[t.Scenario]
		if r == nil {
			continue
		}
		if t.Judged() {
			r.measure(t)
		}
		for _, f := range t.Findings {
			switch f.Status {
			case record.Violated:
				violated[[2]string{r.ID, f.Check}] = true
			case record.Unjudged:
				r.UnjudgedChecks = prose.Include(r.UnjudgedChecks, f.Check)
			}
		}
	}
	for _, r := range p.Scenarios {
		r.UnjudgedChecks = slices.DeleteFunc(r.UnjudgedChecks, func(check string) bool { return violated[[2]string{r.ID, check}] })
	}
	return nil
}

func (p *Run) index() {
	p.byID = make(map[string]*Scenario, len(p.Scenarios))
	for _, r := range p.Scenarios {
		p.byID[r.ID] = r
	}
}

func (r *Scenario) measure(t *record.Trial) {
	r.Latency.add(t.DurationMS)
	if u := t.Usage; u != nil {
		if u.Cost != nil {
			r.Cost.add(*u.Cost)
		}
		r.ModelNames, r.Models, r.Prompts = addNames(r.ModelNames, u.Models...), addNames(r.Models, u.ModelFingerprint), addNames(r.Prompts, u.PromptFingerprint)
	}
}

func addNames(set []string, names ...string) []string {
	for _, name := range names {
		if name != "" {
			set = prose.Include(set, name)
		}
	}
	return set[:min(len(set), maxNames)]
}
