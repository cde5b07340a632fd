package judge

import (
	"math"
	"slices"
)

// jitters prefers to compare several calls' waits, which shows whether they would retry in step.
func (b backoff) jitters() *reading {
	// With a wait left out, a fixed schedule would look irregular.
	b.series = slices.DeleteFunc(slices.Clone(b.series), func(s series) bool { return len(s.waits) < len(s.calls)-1 })
	var nth [][]float64
	for _, s := range b.series {
		for i, wait := range s.waits {
			if i == len(nth) {
				nth = append(nth, nil)
			}
			nth[i] = append(nth[i], wait)
		}
	}
	compared, apart, levels, spread := 0, 0, 0, 0.0
	for _, waits := range nth {
		slices.Sort(waits)
		level := waits[0]
		for _, wait := range waits[1:] {
			compared, spread = compared+1, max(spread, wait-waits[0])
			if wait > waits[0]+noiseMS {
				apart++
			}
			if wait > level+noiseMS { // one stall delays parallel calls alike, and so makes one level
				levels, level = levels+1, wait
			}
		}
	}
	switch {
	case levels >= 2 && 2*apart >= compared:
		return nil
	case compared >= 3 && spread <= noiseMS/2:
		return disproved(b.series[0].calls, "%s, and so did the other calls that were retried; expected the waits to differ", b.series[0])
	case compared >= 3:
		return b.series[0].inconclusive()
	}
	return b.each(4, func(s series) *reading {
		waits := s.waits[:min(len(s.waits), 16)]
		if b.misfits(waits, noiseMS/2) == 0 {
			return disproved(s.calls, "%s, which is a fixed schedule; expected random waits", s)
		}
		if off := b.misfits(waits, noiseMS); off < 2 || 3*off < len(waits) || round(waits) {
			return s.inconclusive()
		}
		return nil
	})
}

// round reports a table such as 1s, 2s, 5s, 10s, which follows no formula, and is no more random for that.
func round(waits []float64) bool {
	return !slices.ContainsFunc(waits, func(wait float64) bool { return math.Mod(wait+2, 100) > noiseMS/2 })
}

// misfits counts the waits that are off the constant, linear or exponential schedule that fits best.
func (b backoff) misfits(waits []float64, toleranceMS float64) int {
	ceilings := []float64{math.Inf(1), b.capMS}
	if n := len(waits); math.Abs(waits[n-1]-waits[n-2]) <= toleranceMS {
		ceilings = append(ceilings, waits[n-1])
	}
	fewest := len(waits)
	try := func(schedule func(n float64) float64) {
		for _, ceiling := range ceilings {
			off := 0
			for n, wait := range waits {
				if math.Abs(wait-min(ceiling, schedule(float64(n)))) > toleranceMS {
					off++
				}
			}
			fewest = min(fewest, off)
		}
	}
	for j, to := range waits {
		try(func(float64) float64 { return to })
		for i, from := range waits[:j] {
			if to <= from {
				continue
			}
			share := func(n float64) float64 { return (n - float64(i)) / float64(j-i) }
			try(func(n float64) float64 { return from + (to-from)*share(n) })
			try(func(n float64) float64 { return max(from, 1) * math.Pow(to/max(from, 1), share(n)) })
		}
		for _, factor := range []float64{1.5, 2, 3} { // noise in two waits would skew a fitted factor
			try(func(n float64) float64 { return to * math.Pow(factor, n-float64(j)) })
		}
	}
	return fewest
}
