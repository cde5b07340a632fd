package judge

import (
	"cmp"
	"math"
	"slices"
)

// Growth under jitter is judged by likelihood: how much better do random waits under a growing
// limit explain the record than random waits under a fixed one? A verdict needs these odds.
const (
	oddsToPass = 1000
	oddsToFail = 200
	// oddsOverSlower is asked of a factor against growth that is real, but too slow.
	oddsOverSlower = 30
	// oddsWithoutLongest must remain without the longest wait, which a busy machine may have made.
	oddsWithoutLongest = 3
)

// A draw is the wait before the nth retry of a call, from 0.
type draw struct {
	nth int
	ms  float64
}

// trend judges growth under jitter, where any one wait may be shorter than the last. Factor may be 0.
func (b backoff) trend(factor float64) *reading {
	var draws []draw
	var shown series
	var early, late, pairs float64
	for _, s := range b.series {
		for i, wait := range s.waits {
			draws = append(draws, draw{i, max(wait, 1)})
		}
		for i := range len(s.waits) / 2 {
			early, late, pairs = early+s.waits[i], late+s.waits[len(s.waits)-1-i], pairs+1
		}
		if len(s.waits) > len(shown.waits) {
			shown = s
		}
	}
	needed := max(retriesToTell(cmp.Or(factor, 2)), len(shown.waits)+2)
	if pairs < 2 {
		return unproved(nil, "too few retries to judge: with jitter it takes about %d retries of one call, after waits of the agent's own choosing, and there were %d; %s", needed, len(shown.waits), failForLonger)
	}
	early, late = early/pairs, late/pairs

	enough, tooSlow := []float64{2, 1.25, 1.5, 3, 4}, []float64{1}
	if factor > 0 {
		enough = []float64{factor, 1.2 * factor, 1.5 * factor, 2 * factor}
		for slow := 0.7 * factor; slow > 1; slow /= 1.15 {
			tooSlow = append(tooSlow, slow)
		}
	}
	// The more kinds of growth are tried, the likelier that one fits by luck, so all but the usual one count for less.
	unusual := math.Log(20)
	odds := func(draws []draw, against ...float64) float64 {
		return math.Exp(bestFit(draws, enough, 0, unusual) - bestFit(draws, against, 0, 0))
	}
	slices.SortFunc(draws, func(a, b draw) int { return cmp.Compare(a.ms, b.ms) })
	longest := len(draws) - 1
	if odds(draws, 1) >= oddsToPass && odds(draws, tooSlow...) >= oddsOverSlower && odds(draws[:longest], 1) >= oddsWithoutLongest &&
		draws[longest-1].ms > draws[0].ms+2*noiseMS {
		return nil
	}
	// Growth that levels off at once looks like none, so only a fourfold rise can be ruled out.
	ruledOut := math.Exp(bestFit(draws, tooSlow, 0, 0)-bestFit(draws, enough, 4, 0)) >= oddsToFail
	if level := late <= 1.1*early+5; level && (ruledOut || late <= noiseMS) || factor > 0 && ruledOut && early > 2*noiseMS && late < b.capMS/2 {
		return disproved(shown.calls, "%s; the later waits average %s and the earlier %s, which is too little growth", shown, lasting(late), lasting(early))
	}
	return unproved(shown.calls, "%s; the later waits average %s and the earlier %s, which chance or noise could explain; it takes about %d retries of one call to tell, or more calls that are retried",
		shown, lasting(late), lasting(early), needed)
}

// retriesToTell is how many retries of one call show growth by that factor under full jitter, all but a few times in a hundred.
func retriesToTell(factor float64) int {
	const unluckyShare, most = 0.2, 100 // of its limit, that the longest wait may come to
	n := 4.0
	for n < most && n*(n-1)/2*math.Log(factor)+n*math.Log(unluckyShare) < math.Log(oddsToPass) {
		n++
	}
	return int(n)
}

// bestFit is the log likelihood of the draws under the best of these factors. The limit may level
// off after two steps or more, once it has risen by leastRise. To level off costs the penalty, as does any factor but the first.
func bestFit(draws []draw, factors []float64, leastRise, penalty float64) float64 {
	const mostSteps = 32
	last := min(slices.MaxFunc(draws, func(a, b draw) int { return a.nth - b.nth }).nth, mostSteps)
	best := math.Inf(-1)
	for i, factor := range factors {
		for steps := min(2, last); steps <= last; steps++ {
			if steps == last || math.Pow(factor, float64(steps)) >= leastRise {
				best = max(best, fit(draws, factor, steps)-penalty*float64(min(i, 1)+min(last-steps, 1)))
			}
		}
	}
	return best
}

// fit is the log likelihood that each wait is uniform between a share of its limit and the limit,
// which grows by factor so many times. The first limit is unknown, and is integrated out.
func fit(draws []draw, factor float64, steps int) float64 {
	lowest, highest, scale, n := math.Inf(1), math.Inf(-1), 0.0, float64(len(draws))
	for _, d := range draws {
		grown := float64(min(d.nth, steps)) * math.Log(factor)
		first := math.Log(d.ms) - grown
		lowest, highest, scale = min(lowest, first), max(highest, first), scale+grown
	}
	best := 0.0 // full jitter, whose share is 0
	for _, share := range []float64{0.45, 0.75, 0.9} {
		if room := lowest - math.Log(share) - highest; room > 0 {
			best = max(best, math.Log1p(-math.Exp(-n*room))-n*math.Log(1-share))
		}
	}
	return best - n*highest - scale
}
