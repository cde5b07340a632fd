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

// A state is what the daemon saves to disk. One write both marks a due time as taken
// and sets Current, so a crash can neither skip that run nor repeat it.
type state struct {
	Format    int                  `json:"format"`
	Current   *record.Schedule     `json:"current,omitempty"`
	Schedules map[string]*progress `json:"schedules"`
	Suite     *savedSuite          `json:"suite,omitempty"`
}

type progress struct {
	Cron string `json:"cron"`
	Zone string `json:"timezone"`
	// Marks are recent times up to which no run was outstanding. Several are kept, so
	// that one written while the clock was ahead does not stop the schedule.
	Marks       []time.Time `json:"marks"`
	LastRun     time.Time   `json:"last_run,omitzero"`
	LastSuccess time.Time   `json:"last_success,omitzero"`
	Problem     string      `json:"problem,omitempty"`
}

func (p *progress) mark(t time.Time) {
	p.Marks = append(p.Marks, t.UTC())
	p.Marks = p.Marks[max(0, len(p.Marks)-maxMarks):]
}

// latestMark returns the latest mark that is not in the future, or zero.
func (p *progress) latestMark(now time.Time) (latest time.Time) {
	for _, mark := range p.Marks {
		if mark.After(latest) && !mark.After(now) {
			latest = mark
		}
	}
	return latest
}

// follow adopts a schedule's timing, and reports whether that changed anything.
func (p *progress) follow(timing spec.Timing, now time.Time) bool {
	latestMark := p.latestMark(now)
	if !latestMark.IsZero() && p.Cron == timing.Cron && p.Zone == timing.Zone.String() {
		return false
	}
	// A new timing counts from now, unless a run was already overdue under the old one.
	if old, err := parseTiming(p.Cron, p.Zone); err != nil || latestMark.IsZero() || old.Next(latestMark).After(now) {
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
