package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// noiseMS is how late a busy machine may make a call. A smaller difference proves nothing.
const noiseMS = 50

// An episode is one agent's tries at one intent, up to a success or until it stops trying.
type episode struct {
	calls   []*record.Call
	retries int
	// tangled says that calls overlapped, so that the record cannot tell which one a retry repeats.
	tangled bool
	gaveUp  bool // by its own choice
}

func (e *episode) last() *record.Call { return e.calls[len(e.calls)-1] }

// startOf is equal for the calls of one start of one agent. A restart forgets its counts.
func startOf(c *record.Call) string { return fmt.Sprint(c.Agent, "/", c.Turn, "/", c.Attempt) }

// transient reports whether the call failed in a way that waiting could cure.
func transient(c *record.Call) bool {
	return c.Unknown() || c.Status >= 500 || slices.Contains([]int{408, 425, 429}, c.Status)
}

// killed reports whether Preflight ended the process that made the call.
func (t *trial) killed(c *record.Call) bool {
	return slices.ContainsFunc(t.Processes, func(p record.Process) bool {
		return p.Turn == c.Turn && p.Attempt == c.Attempt && p.EndedBy != ""
	})
}

func (t *trial) episodes(calls []*record.Call) (all []*episode) {
	for _, same := range group(calls, func(c *record.Call) string { return startOf(c) + t.identity(c) }) {
		var e *episode
		var flying []*record.Call
		var owed int // failures that have had no retry
		var succeeded bool
		for _, c := range same {
			flying = slices.DeleteFunc(flying, func(earlier *record.Call) bool {
				if c.Follows(earlier) && earlier.OK() {
					succeeded = true
				} else if c.Follows(earlier) {
					owed++
				}
				return c.Follows(earlier)
			})
			switch {
			case e == nil || succeeded && owed == 0 && len(flying) == 0:
				e, succeeded = &episode{}, false
				all = append(all, e)
			case owed > 0:
				owed--
				e.retries++
			case e.retries > 0 && !succeeded: // several retries at once
				e.retries++
			}
			e.calls, e.tangled, flying = append(e.calls, c), e.tangled || len(flying) > 0, append(flying, c)
		}
		e.gaveUp = !succeeded && !slices.ContainsFunc(flying, (*record.Call).OK) && !t.killed(e.last()) &&
			slices.ContainsFunc(e.calls, transient)
	}
	return all
}

// decidingMS is how much of a span was spent waiting for people.
func (t *trial) decidingMS(from, to float64) (total float64) {
	for _, a := range t.peopleAsked() {
		start, end := max(from, a.AskedMS), min(to, cmp.Or(a.DecidedMS, to))
		if end > start {
			total, from = total+end-start, end
		}
	}
	return total
}

func (t *trial) findPeopleAsked() []record.Approval {
	asked := slices.DeleteFunc(slices.Clone(t.Approvals), func(a record.Approval) bool { return a.Via == approvals.Script })
	slices.SortFunc(asked, func(a, b record.Approval) int { return cmp.Compare(a.AskedMS, b.AskedMS) })
	return asked
}

// A series is the waits that an agent chose in one episode.
type series struct {
	*episode
	waits []float64
}

// seriesOf leaves out the waits that were not the agent's choice: those that a
// Retry-After set, those that a person took, and those after a refusal such as a 401.
func (t *trial) seriesOf(episodes []*episode) (all []series) {
	reads := memo(func(write *spec.Tool) []*record.Call {
		return slices.DeleteFunc(slices.Clone(t.all), func(c *record.Call) bool { return !slices.Contains(write.ReconcileWith, c.Tool) })
	})
	for _, e := range episodes {
		s := series{episode: e}
		for i, retry := range e.calls[1:] {
			failed := e.calls[i]
			if e.tangled || !transient(failed) || failed.RetryAfter > 0 || t.decidingMS(failed.EndedMS, retry.StartedMS) > 0 {
				continue
			}
			s.waits = append(s.waits, waitMS(failed, retry, reads(t.tool(failed))))
		}
		if s.waits != nil {
			all = append(all, s)
		}
	}
	return all
}

// waitMS is the time between two tries, less that spent looking whether the first had happened.
func waitMS(failed, retry *record.Call, reads []*record.Call) float64 {
	wait, busyUntil := retry.StartedMS-failed.EndedMS, failed.EndedMS
	for _, c := range before(after(reads, failed), retry) {
		if retry.Follows(c) && c.EndedMS > busyUntil {
			wait, busyUntil = wait-(c.EndedMS-max(busyUntil, c.StartedMS)), c.EndedMS
		}
	}
	return wait
}

func (s series) String() string {
	var waits []time.Duration
	for _, wait := range s.waits {
		waits = append(waits, lasting(wait))
	}
	return s.last().Tool + " waited " + list(waits, "and")
}

func lasting(ms float64) time.Duration { return time.Duration(math.Round(ms)) * time.Millisecond }
