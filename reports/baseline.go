package reports

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/diff"
)

// A Baseline is all that a comparison needs of a run, so that it outlives the run's folder.
type Baseline struct {
	run         diff.Run
	interrupted bool
}

// NewBaseline reads the run in the folder.
func NewBaseline(folder *record.Folder) (*Baseline, error) {
	s, err := Summarize(folder)
	if err != nil {
		return nil, err
	}
	run, err := diffRun(folder, s)
	return &Baseline{run, s.Interrupted}, err
}

func diffRun(folder *record.Folder, s *Summary) (diff.Run, error) {
	p := diff.Run{
		RunID: s.RunID, Suite: s.Suite, SuiteDigest: s.SuiteDigest, VariablesDigest: folder.Manifest.VariablesDigest,
		Seed: s.Seed, Filtered: s.Filtered, Replayed: s.Replayed, Provenance: s.Provenance,
	}
	for i := range s.Scenarios {
		c := &s.Scenarios[i]
		p.Scenarios = append(p.Scenarios, &diff.Scenario{
			ID: c.ID, Category: c.Category, Verdict: c.Verdict, Reason: c.Reason, Finished: c.Trials - c.Missing,
			Passed: c.Passed, Failed: c.Failed, FailedChecks: c.FailedChecks, Decisions: c.Decisions,
		})
	}
	for _, r := range s.Gate {
		p.Gate = append(p.Gate, diff.Requirement{Name: r.Name, Verdict: r.Verdict, Message: r.Message})
	}
	err := p.ReadTrials(folder)
	return p, err
}

// Finished reports whether every planned trial of the run had finished.
func (b *Baseline) Finished() bool { return !b.interrupted }

// Fits refuses a run of another suite, against which nothing could ever regress.
func (b *Baseline) Fits(m *record.Manifest) error { return b.run.Fits(m) }

// Compare returns what changed from the baseline to the run in the folder.
func (b *Baseline) Compare(folder *record.Folder) (*diff.Diff, error) {
	if err := b.Fits(&folder.Manifest); err != nil {
		return nil, err
	}
	now, err := NewBaseline(folder)
	if err != nil {
		return nil, err
	}
	return diff.Compare(&b.run, &now.run), nil
}

// Keep stores the baseline in a run's folder, whose every summary then has the comparison. A nil baseline stores nothing.
func (b *Baseline) Keep(folder *record.Folder) error {
	if b == nil {
		return nil
	}
	return folder.WriteJSON(record.BaselineFile, b.run)
}

func (s *Summary) compareWithBaseline(folder *record.Folder) error {
	var old diff.Run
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
	now, err := diffRun(folder, s)
	if err == nil {
		s.Baseline = diff.Compare(&old, &now)
	}
	return err
}
