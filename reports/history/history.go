package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

// A History is what the index held at one moment.
type History struct {
	// Runs are all that could be read, newest first.
	Runs []*Run
	// Tracks have the scheduled ones first.
	Tracks []*Track
	// Waiting are the approvals that can still be decided, the soonest to expire first.
	Waiting []Approval
	Damaged []Damage
}

// A Damage is a run's folder that cannot be read.
type Damage struct {
	Folder  string `json:"folder"`
	Problem string `json:"problem"`
}

// Empty returns the history of no runs.
func Empty() *History { return &History{Runs: []*Run{}, Waiting: []Approval{}, Damaged: []Damage{}} }

// Load returns the history as of the last Update. Approvals that have expired by now are left out.
func (x Index) Load(ctx context.Context, now time.Time) (*History, error) {
	var h *History
	labels := map[int]label{}
	err := x.use(ctx, func(db *sql.DB) error {
		h = Empty()
		clear(labels)
		return transact(ctx, db, true, func(tx *sql.Tx) error {
			if err := readLabels(tx, func(number int, l label) { labels[number] = l }); err != nil {
				return err
			}
			return h.readRuns(tx, now)
		})
	})
	if err != nil {
		return nil, err
	}
	// Of two copies of a run, the more complete sorts first, so gatherTracks uses that one.
	slices.SortFunc(h.Runs, func(a, b *Run) int {
		return cmp.Or(b.Started.Compare(a.Started), a.MissingTrials-b.MissingTrials, strings.Compare(a.Folder, b.Folder))
	})
	h.gatherTracks(labels)
	slices.SortStableFunc(h.Waiting, func(a, b Approval) int { return a.Expires.Compare(b.Expires) })
	return h, nil
}

func (h *History) readRuns(tx *sql.Tx, now time.Time) error {
	var folder, problem string
	var run, waiting, marks []byte
	return each(tx, "SELECT folder, problem, run, waiting, marks FROM runs ORDER BY folder", nil,
		[]any{&folder, &problem, &run, &waiting, &marks}, func() error {
			if problem != "" {
				h.Damaged = append(h.Damaged, Damage{folder, problem})
				return nil
			}
			r := &Run{marks: marks}
			var approvals []Approval
			err := errors.Join(json.Unmarshal(run, r), json.Unmarshal(waiting, &approvals))
			r.Folder = folder
			h.Runs = append(h.Runs, r)
			h.addWaiting(folder, approvals, now)
			return err
		})
}

func (h *History) gatherTracks(labels map[int]label) {
	seen := map[string]bool{}
	for _, r := range h.Runs {
		if r.Kind == "" && seen[r.ID] {
			r.Kind = "copy"
			h.Waiting = slices.DeleteFunc(h.Waiting, func(a Approval) bool { return a.Folder == r.Folder })
		}
		if r.Kind != "" {
			continue
		}
		seen[r.ID] = true
		t := h.Track(r.Suite, r.Schedule, r.Replayed)
		if t == nil {
			t = &Track{Suite: r.Suite, Schedule: r.Schedule, Replayed: r.Replayed, labels: labels}
			h.Tracks = append(h.Tracks, t)
		}
		t.Runs = append(t.Runs, r)
	}
	for _, t := range h.Tracks {
		slices.Reverse(t.Runs)
	}
	rank := func(t *Track) int { return slices.Index([]bool{t.Schedule != "", !t.Replayed, true}, true) }
	slices.SortFunc(h.Tracks, func(a, b *Track) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.Name(), b.Name())) })
}

// Track returns that track, or nil.
func (h *History) Track(suite, schedule string, replayed bool) *Track {
	for _, t := range h.Tracks {
		if t.Suite == suite && t.Schedule == schedule && t.Replayed == replayed {
			return t
		}
	}
	return nil
}
