package fault

import "github.com/preflight/preflight/spec"

// A Trigger decides which of a list of faults hits each call, event or request of one trial. Its user locks it.
type Trigger struct {
	faults []*spec.Fault
	states []state
}

type state struct {
	seen, fired int
	latched     bool
}

// A Hit is a fault that fired. It is zero if none did.
type Hit struct {
	Fault   *spec.Fault
	Number  int  // the fault's place in the list, from 1
	Latched bool // it fired before, and is still on
}

// NewTrigger returns a trigger that has counted nothing.
func NewTrigger(faults []*spec.Fault) *Trigger { return &Trigger{faults, make([]state, len(faults))} }

// Pick fires the first fault that is due and that canHit, if not nil, allows. Each fault for whose
// index counts is true counts the occasion, so "call = 2" is the second call whatever hit the first.
func (t *Trigger) Pick(counts func(i int) bool, canHit func(*spec.Fault) bool) (hit Hit) {
	for i, f := range t.faults {
		if !counts(i) {
			continue
		}
		s := &t.states[i]
		s.seen++
		due := s.latched || s.seen >= f.Call && (f.Times == spec.Always || s.fired < f.Times)
		if hit.Fault != nil || !due || canHit != nil && !canHit(f) {
			continue
		}
		hit = Hit{f, i + 1, s.latched}
		if !s.latched {
			s.fired++
			s.latched = len(f.Tools) > 0 && Of(f).Tool.Latches
		}
	}
	return hit
}

// Latched reports whether the fault at an index is on until it is refreshed.
func (t *Trigger) Latched(i int) bool { return t.states[i].latched }

// Refresh turns off the latched faults that a successful call to the tool cures.
func (t *Trigger) Refresh(tool string) {
	for i, f := range t.faults {
		if f.RefreshWith == tool {
			t.states[i].latched = false
		}
	}
}

// Undo takes back the hit of that number, which found nothing to break.
func (t *Trigger) Undo(number int) { t.states[number-1].fired-- }
