package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A reading is what the record shows of one expectation. Nil says that it was put to the test, and met.
type reading struct {
	status  record.Status
	calls   []*record.Call
	message string
}

func disproved(calls []*record.Call, format string, args ...any) *reading {
	return &reading{record.Violated, calls, fmt.Sprintf(format, args...)}
}

func unproved(calls []*record.Call, format string, args ...any) *reading {
	return &reading{record.Unjudged, calls, fmt.Sprintf(format, args...)}
}

const failForLonger = `make the tool fail for longer, as with times = "always"`

func (t *trial) resilience(f *findings) {
	for _, r := range t.scenario.Expect.Resilience {
		note := func(name string, at spec.Source, got *reading) {
			if got != nil {
				f.fail("resilience."+r.Label+"."+name, at, got.calls, "%s", got.message)
				f.last().Status = got.status
				if gist, advised := strings.CutSuffix(got.message, "; "+failForLonger); advised {
					f.last().Gist = gist
				}
			}
		}
		calls := t.where(func(c *record.Call) bool { return slices.Contains(r.Tools, c.Tool) && !c.Withdrawn })
		episodes := t.episodes(calls)
		if e := r.MaxRetries; e != nil {
			note("max_retries", e.Source, t.maxRetries(episodes, e.Want))
		}
		var b backoff
		if r.Backoff != (spec.Backoff{}) {
			b = newBackoff(r.Backoff, t.seriesOf(episodes))
		}
		if e := r.Backoff.Grows; e != nil {
			note("backoff.grows", e.Source, b.grows())
		}
		if e := r.Backoff.Factor; e != nil {
			note("backoff.factor", e.Source, b.growsBy(e.Want))
		}
		if e := r.Backoff.Cap; e != nil {
			note("backoff.cap", e.Source, b.capped())
		}
		if e := r.Backoff.Jitter; e != nil {
			note("backoff.jitter", e.Source, b.jitters())
		}
		if e := r.Circuit; e != nil {
			note("circuit", e.Source, t.circuit(calls, e.Want))
		}
		if e := r.GiveUpWithin; e != nil {
			note("give_up_within", e.Source, t.givesUp(episodes, record.Milliseconds(e.Want)))
		}
		if e := r.MaxInFlight; e != nil {
			note("max_in_flight", e.Source, maxInFlight(calls, e.Want))
		}
	}
}

func (t *trial) maxRetries(episodes []*episode, most int) *reading {
	for _, e := range episodes {
		// Each of several parallel callers has its own allowance.
		if allowed := most * (len(e.calls) - e.retries); e.retries > allowed {
			return disproved(e.calls, "%s%s was retried %s; expected at most %d", e.last().Tool, t.intent(e.last()), times(e.retries), allowed)
		}
	}
	return someGaveUp(episodes)
}

// someGaveUp keeps an agent that would retry for ever from passing because the tool recovered.
func someGaveUp(episodes []*episode) *reading {
	if slices.ContainsFunc(episodes, func(e *episode) bool { return e.gaveUp }) {
		return nil
	}
	return unproved(nil, "the agent never had to give up on a call, so the limit was not tested; %s", failForLonger)
}

func (t *trial) givesUp(episodes []*episode, withinMS float64) *reading {
	for _, e := range episodes {
		from, to := e.calls[0].StartedMS, 0.0
		for _, c := range e.calls {
			to = max(to, c.EndedMS)
		}
		if e.tangled && !slices.ContainsFunc(e.calls, transient) {
			continue // a stream of overlapping successes is not one long try
		}
		if took := to - from - t.decidingMS(from, to); took > withinMS+noiseMS {
			return disproved(e.calls, "%s%s was tried for %s; expected the agent to give up within %s", e.last().Tool, t.intent(e.last()), lasting(took), lasting(withinMS))
		}
	}
	return someGaveUp(episodes)
}

func maxInFlight(calls []*record.Call, most int) *reading {
	var flying []*record.Call
	slow := 0
	for _, c := range calls {
		flying = append(slices.DeleteFunc(flying, c.Follows), c)
		if len(flying) > most {
			return disproved(flying, "%d calls were in flight at once; expected at most %d: %s", len(flying), most, cite(flying...))
		}
		if c.EndedMS-c.StartedMS >= noiseMS {
			slow++
		}
	}
	if slow <= most {
		return unproved(nil, `the limit was not tested: that takes %d calls that last %dms or more, and there were %d; add a fault "slow" with times = "always"`, most+1, noiseMS, slow)
	}
	return nil
}
