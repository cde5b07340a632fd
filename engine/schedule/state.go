package schedule

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

const (
	stateFile   = ".serve.json"
	lockFile    = ".serve.lock"
	stateFormat = 1
	maxMarks    = 32
)

// A state is all that outlives the daemon. One write both uses up a time and
// makes it the current one, so no crash can lose that time or give it twice.
type state struct {
	Format    int                  `json:"format"`
	Current   *record.Schedule     `json:"current,omitempty"`
	Schedules map[string]*progress `json:"schedules"`
	Suite     *memory              `json:"suite,omitempty"`
}

// A progress is how far one schedule has come.
type progress struct {
	Cron string `json:"cron"`
	Zone string `json:"timezone"`
	// Marks are recent moments up to which nothing was owed. There are several so
	// that one made by a clock that was wrong does not silence the schedule.
	Marks       []time.Time `json:"marks"`
	LastRun     time.Time   `json:"last_run,omitzero"`
	LastSuccess time.Time   `json:"last_success,omitzero"`
	Problem     string      `json:"problem,omitempty"`
}

func (p *progress) mark(t time.Time) {
	p.Marks = append(p.Marks, t.UTC())
	p.Marks = p.Marks[max(0, len(p.Marks)-maxMarks):]
}

// settled returns the latest mark that is not in the future, or zero.
func (p *progress) settled(now time.Time) (latest time.Time) {
	for _, mark := range p.Marks {
		if mark.After(latest) && !mark.After(now) {
			latest = mark
		}
	}
	return latest
}

// follow takes up a schedule's timing, and reports whether that changed anything.
func (p *progress) follow(timing spec.Timing, now time.Time) bool {
	settled := p.settled(now)
	if !settled.IsZero() && p.Cron == timing.Cron && p.Zone == timing.Zone.String() {
		return false
	}
	// A new timing owes nothing for the past, unless the old one did too.
	if old, err := parseTiming(p.Cron, p.Zone); err != nil || settled.IsZero() || old.Next(settled).After(now) {
		p.mark(now)
	}
	p.Cron, p.Zone = timing.Cron, timing.Zone.String()
	return true
}

func parseTiming(cron, zoneName string) (spec.Timing, error) {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		return spec.Timing{}, err
	}
	return spec.ParseTiming(cron, zone)
}

func readState(dir string) (*state, error) {
	s := &state{Format: stateFormat}
	path := filepath.Join(dir, stateFile)
	data, err := os.ReadFile(path)
	if err == nil {
		if err := json.Unmarshal(data, s); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w; remove it, and the schedules begin again from now", path, err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if s.Format != stateFormat {
		return nil, fmt.Errorf("%s has format %d and this Preflight reads format %d; upgrade Preflight", path, s.Format, stateFormat)
	}
	return s, nil
}

func (s *state) of(name string) *progress {
	if s.Schedules == nil {
		s.Schedules = map[string]*progress{}
	}
	if s.Schedules[name] == nil {
		s.Schedules[name] = &progress{}
	}
	return s.Schedules[name]
}

func (s *state) write(dir string) error {
	folder := &record.Folder{Dir: dir}
	defer folder.SyncNames() // the rename must outlast a power cut too
	return folder.WriteJSON(stateFile, s)
}
