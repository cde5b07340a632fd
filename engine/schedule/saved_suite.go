package schedule

import (
	"reflect"
	"slices"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A savedSuite is enough of a suite for a daemon that restarts while the suite is
// broken to keep its schedules, report the error, and pull the commit that fixes it.
type savedSuite struct {
	Path      string          `json:"path"`
	Name      string          `json:"name"`
	Dir       string          `json:"dir"`
	Schedules []savedSchedule `json:"schedules"`
}

type savedSchedule struct {
	Name          string        `json:"name"`
	Cron          string        `json:"cron"`
	Zone          string        `json:"timezone"`
	Before        []string      `json:"before,omitempty"`
	BeforeTimeout time.Duration `json:"before_timeout"`
	Notify        string        `json:"notify"`
	Channel       string        `json:"channel,omitempty"`
}

// Remember keeps the schedules of the suite at path, less any before command that holds a secret.
func (d *Daemon) Remember(path string, suite *spec.Suite, redactor *record.Redactor) {
	m := &savedSuite{Path: path, Name: suite.Name, Dir: suite.Dir}
	for _, s := range suite.Schedules {
		kept := savedSchedule{s.Name, s.Timing.Cron, s.Timing.Zone.String(), s.Before, s.BeforeTimeout, s.Notify, s.Channel}
		if slices.ContainsFunc(s.Before, func(word string) bool { return redactor.String(word) != word }) {
			kept.Before = nil
		}
		m.Schedules = append(m.Schedules, kept)
	}
	d.change(func(s *state) bool {
		same := reflect.DeepEqual(s.Suite, m)
		s.Suite = m
		return !same
	})
}

// Recall returns a suite with nothing but what was remembered of the one at path, or nil.
func (d *Daemon) Recall(path string) *spec.Suite {
	d.mu.Lock()
	defer d.mu.Unlock()
	m := d.state.Suite
	if m == nil || m.Path != path || len(m.Schedules) == 0 {
		return nil
	}
	var schedules []*spec.Schedule
	for _, s := range m.Schedules {
		timing, err := parseTiming(s.Cron, s.Zone)
		if err != nil {
			return nil
		}
		schedules = append(schedules, &spec.Schedule{
			Name: s.Name, Timing: timing, Before: s.Before, BeforeTimeout: s.BeforeTimeout, Notify: s.Notify, Channel: s.Channel,
		})
	}
	return &spec.Suite{Name: m.Name, Dir: m.Dir, Schedules: schedules}
}
