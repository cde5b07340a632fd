package dashboard

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/diff"
	"github.com/preflight/preflight/reports/history"
)

// A side is one of the two runs of a comparison.
type side struct {
	// Param is "old" or "new", and Asked its value.
	Param, Asked string
	// Run is nil if none was chosen or found, and Problem says why one that was asked for cannot be read.
	Run     *history.Run
	Problem string

	folder *record.Folder
	tried  map[string]bool // the scenarios that have trials
}

// Trial links to the scenario's trial, if the run has one to show.
func (s *side) Trial(scenario string) string {
	if !s.tried[scenario] {
		return ""
	}
	return trialLink(s.Run, scenario)
}

type comparison struct {
	*frame
	Old, New *side
	// Scenario is the one that the reader came from, if any.
	Scenario string
	// Refusal says why two runs that were found cannot be compared.
	Refusal string
	Diff    *diff.Diff
	// Inputs are the diff's section of that name, which comes first here, and Sections the rest.
	Inputs   []input
	Sections []diff.Section
}

// An input's State is "changed", "unknown" or "unchanged".
type input struct{ Name, State, Detail string }

// Sides returns the old run and the new.
func (c *comparison) Sides() []*side { return []*side{c.Old, c.New} }

// compare takes the track's latest run if none is named, and the run before the new one as the old.
func (s *server) compare(f *frame) (any, error) {
	f.Title = "Compare runs"
	c := &comparison{frame: f, Old: &side{Param: "old", Asked: f.param("old")}, New: &side{Param: "new", Asked: f.param("new")}, Scenario: f.param("id")}
	if c.New.Asked == "" && f.Track != nil && f.Track.Latest() != nil {
		c.New.Asked = f.Track.Latest().Folder
	}
	s.open(f, c.New)
	if now := c.New.Run; now != nil {
		if t := f.History.Track(now.Suite, now.Schedule, now.Replayed); t != nil {
			f.Track = t
		}
		if earlier := runBefore(f.Track, now); c.Old.Asked == "" && earlier != nil {
			c.Old.Asked = earlier.Folder
		}
	}
	s.open(f, c.Old)

	var err error
	if c.Diff, err = diffOf(c.Old, c.New); err != nil {
		c.Refusal, f.status = err.Error(), http.StatusUnprocessableEntity
	}
	if c.Diff != nil {
		c.arrange()
	} else if c.Old.Problem != "" || c.New.Problem != "" {
		f.status = http.StatusNotFound
	}
	return c, nil
}

// runBefore returns the run of the track's trend that came before that one, or nil.
func runBefore(t *history.Track, now *history.Run) *history.Run {
	if t == nil || t.Suite != now.Suite {
		return nil
	}
	for _, r := range slices.Backward(t.Trend()) {
		if r.Started.Before(now.Started) {
			return r
		}
	}
	return nil
}

// open finds a run by its folder's name or its id. It opens only folders that the index lists.
func (s *server) open(f *frame, side *side) {
	if side.Asked == "" {
		return
	}
	runs := f.History.Runs
	i := slices.IndexFunc(runs, func(r *history.Run) bool { return r.Folder == side.Asked })
	if i < 0 {
		i = slices.IndexFunc(runs, func(r *history.Run) bool { return r.ID == side.Asked })
	}
	if i < 0 {
		side.Problem = s.whyMissing(f, side.Asked)
		return
	}
	folder, err := record.Open(filepath.Join(s.Index.Runs, runs[i].Folder))
	if err != nil {
		side.Problem = fmt.Sprintf("The run %s cannot be read: %v.", side.Asked, err)
		return
	}
	side.Run, side.folder, side.tried = runs[i], folder, map[string]bool{}
	for _, scenario := range folder.Manifest.Scenarios {
		side.tried[scenario.ID] = scenario.Trials > 0
	}
}

func (s *server) whyMissing(f *frame, name string) string {
	for _, d := range f.History.Damaged {
		if d.Folder == name {
			return fmt.Sprintf("The run %s cannot be read: %s.", name, d.Problem)
		}
	}
	if !f.Fresh {
		return fmt.Sprintf("The run %s is not among those read so far.", name)
	}
	return fmt.Sprintf("The run %s is not in %s. Its folder may have been moved, deleted, or pruned by a schedule's keep or keep_for. Put it back, or choose another run.",
		name, s.Index.Runs)
}

// diffOf compares as preflight diff does. Without the old run, it falls back on what --baseline kept of it. It returns nil if there is nothing to compare.
func diffOf(old, now *side) (*diff.Diff, error) {
	if now.Run == nil || old.Asked == "" {
		return nil, nil
	}
	if old.Run == nil {
		summary, err := reports.Summarize(now.folder)
		if err != nil || summary.Baseline == nil || summary.Baseline.OldRunID != old.Asked {
			return nil, err
		}
		return summary.Baseline, nil
	}
	baseline, err := reports.NewBaseline(old.folder)
	if err != nil {
		return nil, err
	}
	return baseline.Compare(now.folder)
}

func (c *comparison) arrange() {
	for _, section := range c.Diff.Sections {
		if section.Name != "inputs" {
			c.Sections = append(c.Sections, section)
			continue
		}
		for _, change := range section.Changes {
			state, detail, _ := strings.Cut(change.Detail, ": ")
			c.Inputs = append(c.Inputs, input{change.Subject, state, detail})
		}
	}
	order := []string{"changed", "unknown", "unchanged"}
	slices.SortStableFunc(c.Inputs, func(a, b input) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
}
