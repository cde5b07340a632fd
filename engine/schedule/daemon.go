// Package schedule decides when a suite's schedules run, remembers how far each
// has come, and prunes their old runs. [Open] a daemon and have it [Daemon.Serve] a [Host].
package schedule

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A Host holds the suite and runs it. Its methods are called one at a time.
type Host interface {
	// Schedules returns the suite's current schedules, or the last valid ones if it is broken.
	Schedules() []*spec.Schedule
	// Run executes the run that is due. Resuming says that an earlier daemon was stopped during it.
	Run(due record.Schedule, resuming bool) Result
}

// A Result is how a run ended.
type Result struct {
	// Unfinished says that the daemon is stopping, and the next must take the run up.
	Unfinished bool
	Verdict    record.Verdict // empty without one
	Problem    string         // why there is none
}

// A Clock is the time of day, which may jump.
type Clock interface {
	Now() time.Time
	// Sleep returns early if ctx ends.
	Sleep(ctx context.Context, d time.Duration)
}

// SystemClock is the machine's.
type SystemClock struct{}

// Now returns the time without its monotonic part, which stands still in a suspend.
func (SystemClock) Now() time.Time { return time.Now().Round(0) }

// Sleep waits for d.
func (SystemClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Options are how a daemon keeps time.
type Options struct {
	Clock Clock
	// PollEvery is the longest sleep, and so the longest that an edit, a suspend or a jump of the clock goes unnoticed.
	PollEvery time.Duration
	Warn      func(error)
}

// A Daemon runs the schedules of one runs folder, which it locks.
type Daemon struct {
	options Options
	dir     string
	lock    *flock.Flock

	mu        sync.Mutex
	state     *state
	schedules []*spec.Schedule
}

// Open locks the runs folder, and reads the state saved in it.
func Open(dir string, options Options) (*Daemon, error) {
	if err := os.MkdirAll(dir, record.PrivateDir); err != nil {
		return nil, fmt.Errorf("cannot make the folder for runs: %w", err)
	}
	d := &Daemon{options: options, dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	locked, err := d.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another preflight serve is using %s; stop it, or give this one another folder with --runs", dir)
	}
	if d.state, err = readState(dir); err != nil {
		_ = d.Close()
		return nil, err
	}
	return d, nil
}

// Close unlocks the folder.
func (d *Daemon) Close() error { return d.lock.Close() }

// Serve makes each run as it falls due, one at a time, until ctx ends.
func (d *Daemon) Serve(ctx context.Context, host Host) {
	for ctx.Err() == nil {
		d.Follow(host.Schedules())
		due, resuming, wait := d.claim()
		if due == nil {
			d.options.Clock.Sleep(ctx, wait)
			continue
		}
		result := host.Run(*due, resuming)
		if result.Unfinished {
			return
		}
		d.change(func(s *state) bool {
			p, now := s.of(due.Name), d.options.Clock.Now().UTC()
			s.Current, p.Problem = nil, result.Problem
			if result.Verdict != "" {
				p.LastRun = now
			}
			if result.Verdict == record.Passed {
				p.LastSuccess = now
			}
			return true
		})
	}
}

// Follow sets the schedules. A new one is first due at its next time after now.
func (d *Daemon) Follow(schedules []*spec.Schedule) {
	d.change(func(s *state) (changed bool) {
		d.schedules = schedules
		for _, schedule := range schedules {
			changed = s.of(schedule.Name).follow(schedule.Timing, d.options.Clock.Now()) || changed
		}
		return changed
	})
}

// claim returns the run to make now, or else how long to wait.
func (d *Daemon) claim() (due *record.Schedule, resuming bool, wait time.Duration) {
	d.change(func(s *state) bool {
		if s.Current != nil {
			due, resuming = s.Current, true
			return false
		}
		// The one that has waited longest goes first, so that a frequent schedule cannot starve a rare one.
		now := d.options.Clock.Now()
		var first *spec.Schedule
		var at time.Time
		for _, schedule := range d.schedules {
			latestMark := s.of(schedule.Name).latestMark(now)
			if next := schedule.Timing.Next(latestMark); !latestMark.IsZero() && !next.IsZero() && (first == nil || next.Before(at)) {
				first, at = schedule, next
			}
		}
		wait = d.options.PollEvery
		if first == nil {
			return false
		} else if at.After(now) {
			wait = min(wait, at.Sub(now))
			return false
		}
		due = &record.Schedule{Name: first.Name, Due: at}
		for next := first.Timing.Next(at); !next.IsZero() && !next.After(now); next = first.Timing.Next(next) {
			due.Due, due.Missed = next, due.Missed+1
		}
		s.Current = due
		s.of(due.Name).mark(due.Due)
		return true
	})
	return due, resuming, wait
}

// change edits the state, and saves it if edit returns true. A failed save is only a
// warning: on a full disk the run must still start, so that its failure is reported.
func (d *Daemon) change(edit func(*state) bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if changed := edit(d.state); changed {
		if err := d.state.write(d.dir); err != nil {
			d.options.Warn(fmt.Errorf("%w; a restart now could repeat a run", err))
		}
	}
}

// A Status is what the daemon knows of one schedule. A time that it does not know is zero.
type Status struct {
	Name                 string
	Running              bool
	Next                 time.Time
	LastRun, LastSuccess time.Time
	Problem              string
}

// Statuses may be called while the daemon serves.
func (d *Daemon) Statuses() (all []Status) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, s := range d.schedules {
		p := d.state.of(s.Name)
		all = append(all, Status{
			Name: s.Name, Running: d.state.Current != nil && d.state.Current.Name == s.Name, Next: s.Timing.Next(d.options.Clock.Now()),
			LastRun: p.LastRun, LastSuccess: p.LastSuccess, Problem: p.Problem,
		})
	}
	return all
}
