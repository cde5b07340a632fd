package reports

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/preflight/preflight/engine/record"
)

// mostNames bounds the fingerprints and model names that are kept for one scenario.
const mostNames = 20

// A Baseline is all that a comparison needs of a run, so that it outlives the run's folder.
type Baseline struct {
	run         profile
	interrupted bool
}

type profile struct {
	RunID           string            `json:"run_id"`
	Suite           string            `json:"suite"`
	SuiteDigest     string            `json:"suite_digest"`
	VariablesDigest string            `json:"variables_digest"`
	Seed            int64             `json:"seed"`
	Filtered        bool              `json:"filtered"`
	Replayed        bool              `json:"replayed"`
	Provenance      record.Provenance `json:"provenance"`
	Gate            []Requirement     `json:"gate"`
	Scenarios       []*result         `json:"scenarios"`

	byID map[string]*result
}

// A result is how one scenario went.
type result struct {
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

// NewBaseline reads the run in the folder.
func NewBaseline(folder *record.Folder) (*Baseline, error) {
	s, err := Summarize(folder)
	if err != nil {
		return nil, err
	}
	run, err := newProfile(folder, s)
	return &Baseline{run, s.Interrupted}, err
}

func newProfile(folder *record.Folder, s *Summary) (profile, error) {
	p := profile{
		RunID: s.RunID, Suite: s.Suite, SuiteDigest: s.SuiteDigest, VariablesDigest: folder.Manifest.VariablesDigest,
		Seed: s.Seed, Filtered: s.Filtered, Replayed: s.Replayed, Provenance: s.Provenance, Gate: s.Gate,
	}
	for i := range s.Scenarios {
		c := &s.Scenarios[i]
		p.Scenarios = append(p.Scenarios, &result{
			ID: c.ID, Category: c.Category, Verdict: c.Verdict, Reason: c.Reason, Finished: c.Trials - c.Missing,
			Passed: c.Passed, Failed: c.Failed, FailedChecks: c.FailedChecks, Decisions: c.Decisions,
		})
	}
	p.index()
	violated := map[[2]string]bool{} // by scenario and check
	for t, err := range folder.Trials() {
		if err != nil {
			return p, err
		}
		r := p.byID[t.Scenario]
		if r == nil {
			continue
		}
		if t.Verdict == record.Passed || t.Verdict == record.Failed {
			r.measure(t)
		}
		for _, f := range t.Findings {
			switch f.Status {
			case record.Violated:
				violated[[2]string{r.ID, f.Check}] = true
			case record.Unjudged:
				r.UnjudgedChecks = include(r.UnjudgedChecks, f.Check)
			}
		}
	}
	for _, r := range p.Scenarios {
		r.UnjudgedChecks = slices.DeleteFunc(r.UnjudgedChecks, func(check string) bool { return violated[[2]string{r.ID, check}] })
	}
	return p, nil
}

func (p *profile) index() {
	p.byID = make(map[string]*result, len(p.Scenarios))
	for _, r := range p.Scenarios {
		p.byID[r.ID] = r
	}
}

func (r *result) measure(t *record.Trial) {
	r.Latency.add(t.DurationMS)
	if _, cost := spent(t); cost != nil {
		r.Cost.add(*cost)
	}
	if u := t.Usage; u != nil {
		r.ModelNames, r.Models, r.Prompts = keep(r.ModelNames, u.Models...), keep(r.Models, u.ModelFingerprint), keep(r.Prompts, u.PromptFingerprint)
	}
}

func keep(set []string, names ...string) []string {
	for _, name := range names {
		if name != "" {
			set = include(set, name)
		}
	}
	return set[:min(len(set), mostNames)]
}

// Finished reports whether every planned trial of the run had finished.
func (b *Baseline) Finished() bool { return !b.interrupted }

// Fits refuses a run of another suite, against which nothing could ever regress.
func (b *Baseline) Fits(m *record.Manifest) error {
	if b.run.Suite == m.Suite || slices.ContainsFunc(m.Scenarios, func(s record.Scenario) bool { return b.run.byID[s.ID] != nil }) {
		return nil
	}
	return fmt.Errorf("run %s is of the suite %q, which shares no scenario with %q; compare runs of one suite", b.run.RunID, b.run.Suite, m.Suite)
}

// Compare returns what changed from the baseline to the run in the folder.
func (b *Baseline) Compare(folder *record.Folder) (*Diff, error) {
	if err := b.Fits(&folder.Manifest); err != nil {
		return nil, err
	}
	now, err := NewBaseline(folder)
	if err != nil {
		return nil, err
	}
	return compare(&b.run, &now.run), nil
}

// Keep stores the baseline in a run's folder, whose every summary then has the comparison. A nil baseline stores nothing.
func (b *Baseline) Keep(folder *record.Folder) error {
	if b == nil {
		return nil
	}
	return folder.WriteJSON(record.BaselineFile, b.run)
}

func (s *Summary) compareWithBaseline(folder *record.Folder) error {
	var old profile
	err := folder.ReadJSON(record.BaselineFile, &old)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && (old.RunID == "" || slices.Contains(old.Scenarios, nil)) {
		err = errors.New("it describes no run")
	}
	if err != nil {
		return fmt.Errorf("%s is damaged: %w; remove it, and compare the runs with preflight diff", filepath.Join(folder.Dir, record.BaselineFile), err)
	}
	old.index()
	now, err := newProfile(folder, s)
	if err == nil {
		s.Baseline = compare(&old, &now)
	}
	return err
}
