package history

import (
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

// A Mark is how one scenario went in one run. The index stores these values.
type Mark byte

// The marks. The first two are gaps, which say nothing of the scenario.
const (
	NotRun Mark = iota
	NotFinished
	Skipped
	Passed
	Failed
	Error
	Blocked
	// In these, some trials passed and some failed.
	passedMixed
	failedMixed
)

func markOf(s *reports.Scenario) Mark {
	mixed := s.Flaky()
	switch {
	case s.Missing > 0:
		return NotFinished
	case s.Verdict == record.Passed && mixed:
		return passedMixed
	case s.Verdict == record.Failed && mixed:
		return failedMixed
	case s.Verdict == record.Passed:
		return Passed
	case s.Verdict == record.Failed:
		return Failed
	case s.Verdict == record.Blocked:
		return Blocked
	case s.Verdict == record.Skipped:
		return Skipped
	}
	return Error
}

// Plain maps a mixed mark to Passed or Failed.
func (m Mark) Plain() Mark {
	switch m {
	case passedMixed:
		return Passed
	case failedMixed:
		return Failed
	}
	return min(m, Blocked)
}

// Mixed reports whether some trials passed and some failed.
func (m Mark) Mixed() bool { return m == passedMixed || m == failedMixed }

// Gap reports whether the run left the scenario out, or did not finish it.
func (m Mark) Gap() bool { return m == NotRun || m == NotFinished }

func (m Mark) judged() bool { return m.Plain() == Passed || m.Plain() == Failed }

// String returns the verdict, or the kind of gap.
func (m Mark) String() string {
	return [...]string{"not_run", string(Unfinished), "skipped", "passed", "failed", "error", "blocked"}[m.Plain()]
}

// MarshalText writes the mark as String does.
func (m Mark) MarshalText() ([]byte, error) { return []byte(m.String()), nil }
