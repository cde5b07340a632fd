package history

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Query picks part of a history. An empty field picks all.
type Query struct {
	Suite, Schedule string
	// Scenario picks by id.
	Scenario func(id string) bool
	// Last is how many runs the list, the strips and the trends hold. Streaks and flakiness are not cut by it.
	Last int
}

// A View is the part of a history that a query picked. Its JSON form is that of "preflight history --json".
type View struct {
	Format int `json:"format"`
	// Runs are newest first, and RunsLeftOut counts the older ones.
	Runs        []*Run      `json:"runs"`
	RunsLeftOut int         `json:"runs_left_out"`
	Tracks      []TrackView `json:"tracks"`
	Waiting     []Approval  `json:"pending_approvals"`
	Damaged     []Damage    `json:"damaged"`
}

// A TrackView shows a track's latest runs. Its lists of runs are oldest first.
type TrackView struct {
	Name      string         `json:"-"`
	Suite     string         `json:"suite"`
	Schedule  string         `json:"schedule,omitempty"`
	Replayed  bool           `json:"replayed,omitempty"`
	Runs      []Moment       `json:"runs"`
	Trend     []Point        `json:"trend"`
	Scenarios []ScenarioView `json:"scenarios"`
	// Flakiest are ids, worst first.
	Flakiest []string `json:"flakiest"`
}

// A Moment is a run, and the commit that it tested.
type Moment struct {
	Folder  string    `json:"folder"`
	RunID   string    `json:"run_id"`
	Started time.Time `json:"started"`
	Commit  string    `json:"commit,omitempty"`
	Dirty   bool      `json:"dirty,omitempty"`
}

// A Point is one run of a trend.
type Point struct {
	Moment
	MeanCost *float64 `json:"mean_cost"`
	MedianMS *float64 `json:"latency_p50_ms"`
	P95MS    *float64 `json:"latency_p95_ms"`
}

// A ScenarioView shows a scenario's latest results.
type ScenarioView struct {
	ID       string `json:"id"`
	Category string `json:"category"`
	Verdict  Mark   `json:"verdict"`
	Retired  bool   `json:"retired,omitempty"`
	// Strip has a mark for each of the track's Runs.
	Strip   []Mark      `json:"strip"`
	Failing *StreakView `json:"failing,omitempty"`
	Flaky   *Flakiness  `json:"flaky,omitempty"`
	// Results are there only if the query picked one scenario of the track.
	Results []ResultView `json:"results,omitempty"`
}

// A StreakView is the JSON form of a Streak.
type StreakView struct {
	First    Moment  `json:"first_failed"`
	LastGood *Moment `json:"last_passed"`
	Failures int     `json:"failures"`
	Changes
	Cause string `json:"-"`
}

// A ResultView is a Result with its run.
type ResultView struct {
	Moment
	Result
}

func momentOf(r *Run, agent string) Moment {
	a := r.Agent(agent)
	return Moment{r.Folder, r.ID, r.Started, a.Commit, a.Dirty}
}

func tail[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

// View answers a query. It is an error to name a suite or a schedule that no run has.
func (x Index) View(ctx context.Context, h *History, q Query) (*View, error) {
	picks := func(suite, schedule string) bool {
		return (q.Suite == "" || q.Suite == suite) && (q.Schedule == "" || q.Schedule == schedule)
	}
	v := &View{Format: 1, Tracks: []TrackView{}, Damaged: h.Damaged}
	runs := slices.DeleteFunc(slices.Clone(h.Runs), func(r *Run) bool { return !picks(r.Suite, r.Schedule) })
	v.Runs, v.RunsLeftOut = runs[:min(len(runs), q.Last)], max(0, len(runs)-q.Last)
	v.Waiting = slices.DeleteFunc(slices.Clone(h.Waiting), func(a Approval) bool {
		return q.Scenario != nil && !q.Scenario(a.Scenario) || !slices.ContainsFunc(runs, func(r *Run) bool { return r.Folder == a.Folder })
	})
	var names []string
	for _, t := range h.Tracks {
		names = append(names, fmt.Sprintf("%q", t.Name()))
		if !picks(t.Suite, t.Schedule) {
			continue
		}
		view, err := x.viewTrack(ctx, t, q)
		if err != nil {
			return nil, err
		} else if q.Scenario == nil || len(view.Scenarios) > 0 {
			v.Tracks = append(v.Tracks, view)
		}
	}
	if len(runs) == 0 && len(names) > 0 {
		return nil, fmt.Errorf("no run in %s is of that suite and schedule; it has %s", x.Runs, strings.Join(names, ", "))
	}
	return v, nil
}

func (x Index) viewTrack(ctx context.Context, t *Track, q Query) (TrackView, error) {
	v := TrackView{Name: t.Name(), Suite: t.Suite, Schedule: t.Schedule, Replayed: t.Replayed, Trend: []Point{}, Scenarios: []ScenarioView{}, Flakiest: []string{}}
	for _, r := range tail(t.Runs, q.Last) {
		v.Runs = append(v.Runs, momentOf(r, ""))
	}
	for _, r := range tail(t.Trend(), q.Last) {
		v.Trend = append(v.Trend, Point{momentOf(r, ""), r.MeanCost, r.MedianMS, r.P95MS})
	}
	picked := t.Where(func(s *Scenario) bool {
		return q.Scenario == nil && !s.Retired || q.Scenario != nil && q.Scenario(s.ID)
	})
	for _, s := range picked {
		view := ScenarioView{ID: s.ID, Category: s.Category, Verdict: s.Latest, Retired: s.Retired, Strip: tail(s.Marks, q.Last), Flaky: s.Flaky}
		if f := s.Failing; f != nil {
			view.Failing = &StreakView{First: momentOf(f.First, s.Agent), Failures: f.Failures, Changes: f.Changes(), Cause: f.Cause()}
			if f.LastGood != nil {
				view.Failing.LastGood = new(momentOf(f.LastGood, s.Agent))
			}
		}
		if q.Scenario != nil && len(picked) == 1 {
			results, err := x.Results(ctx, t, s)
			if err != nil {
				return v, err
			}
			for _, r := range tail(results, q.Last) {
				view.Results = append(view.Results, ResultView{momentOf(r.Run, s.Agent), r})
			}
		}
		v.Scenarios = append(v.Scenarios, view)
	}
	for _, s := range t.Flakiest() {
		if q.Scenario == nil || q.Scenario(s.ID) {
			v.Flakiest = append(v.Flakiest, s.ID)
		}
	}
	return v, nil
}
