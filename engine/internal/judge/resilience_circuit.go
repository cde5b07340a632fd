package judge

import (
	"cmp"
	"math"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// circuit gives each tool a circuit of its own, whatever the arguments.
func (t *trial) circuit(calls []*record.Call, want spec.Circuit) *reading {
	const earlyMS = 10 // timers may fire a little early
	openMS, expected := math.Inf(1), "no more calls"
	if want.StaysOpen > 0 {
		openMS, expected = record.Milliseconds(want.StaysOpen), "no call for "+want.StaysOpen.String()
	}
	tested := false
	for _, same := range group(calls, startOf) {
		graceMS := 0.0
		for i, c := range same[1:] {
			if !c.Follows(same[i]) {
				graceMS = noiseMS // a parallel call may be on its way as the circuit opens
			}
		}
		var streak []*record.Call
		openedMS := math.Inf(-1)
		for _, c := range slices.SortedStableFunc(slices.Values(same), func(a, b *record.Call) int { return cmp.Compare(a.EndedMS, b.EndedMS) }) {
			if c.StartedMS < openedMS+graceMS {
				continue // it was sent before the circuit opened
			}
			if !transient(c) {
				streak = nil
				continue
			}
			streak = append(streak, c)
			if len(streak) < want.OpensAfter {
				continue
			}
			openedMS = c.EndedMS
			rest := after(same, c)
			next := slices.IndexFunc(rest, func(later *record.Call) bool { return later.Follows(c) && later.StartedMS >= openedMS+graceMS })
			if next >= 0 && rest[next].StartedMS-openedMS < openMS-earlyMS {
				return disproved(append(streak, rest[next]), "%s failed %s in a row and was called again after %s; expected %s: %s",
					c.Tool, times(len(streak)), lasting(rest[next].StartedMS-openedMS), expected, cite(c, rest[next]))
			}
			tested = tested || next >= 0 || !t.killed(c)
		}
	}
	if !tested {
		return unproved(nil, "the agent never saw a tool fail %s in a row, so the circuit was not tested; %s", times(want.OpensAfter), failForLonger)
	}
	return nil
}
