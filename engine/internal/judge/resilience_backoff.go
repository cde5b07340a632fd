package judge

import (
	"cmp"
	"math"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A backoff is the waits under judgement. Noise only lengthens a wait, and one
// wait may be far out, so a pass always rests on two differences beyond noise.
type backoff struct {
	series []series
	capMS  float64 // infinite without a cap
	jitter bool
}

func newBackoff(want spec.Backoff, all []series) backoff {
	b := backoff{series: all, capMS: math.Inf(1), jitter: want.Jitter != nil}
	if want.Cap != nil {
		b.capMS = record.Milliseconds(want.Cap.Want)
	}
	return b
}

// each judges the series that have enough waits. One that is disproved decides; else one that is proved.
func (b backoff) each(least int, judge func(series) *reading) *reading {
	var open *reading
	proved, longest := false, 0
	for _, s := range b.series {
		longest = max(longest, len(s.waits))
		if len(s.waits) < least {
			continue
		}
		got := judge(s)
		if got != nil && got.status == record.Violated {
			return got
		}
		proved, open = proved || got == nil, cmp.Or(open, got)
	}
	if proved {
		return nil
	}
	return cmp.Or(open, unproved(nil, "too few retries to judge: it takes %d of one call, after waits of the agent's own choosing, and there were %d; %s", least, longest, failForLonger))
}

func (s series) inconclusive() *reading {
	return unproved(s.calls, "%s, which cannot be told from scheduling noise of %dms; it takes longer waits, or more retries", s, noiseMS)
}

// rising returns the waits up to the first that has reached the cap.
func (b backoff) rising(s series) []float64 {
	reached := 0.9 * b.capMS
	if i := slices.IndexFunc(s.waits, func(wait float64) bool { return wait >= reached }); i >= 0 {
		return s.waits[:i+1]
	}
	return s.waits
}

// beyond reports whether a wait is longer than another by more than noise could make it.
func beyond(wait, other float64) bool { return wait > other+max(noiseMS, other/10) }

// climbs counts the waits that clearly top all before them. It is 0 if one clearly falls back.
func climbs(waits []float64) (n int) {
	level := waits[0]
	for i, wait := range waits[1:] {
		if beyond(waits[i], wait) {
			return 0
		} else if beyond(wait, level) {
			n, level = n+1, wait
		}
	}
	return n
}

// flat reports whether the waits end where they began. One late first retry does not make them so.
func flat(waits []float64) bool {
	return waits[len(waits)-1] <= 1.2*slices.Min(waits[:2])+5
}

// scheduled reports whether rising waits follow a formula or a table. Others may be random, and have risen by chance.
func (b backoff) scheduled(waits []float64) bool {
	waits = waits[:min(len(waits), 16)]
	steep := true
	for i, wait := range waits[1:] {
		steep = steep && (wait >= 1.5*waits[i] || i > 1 && !beyond(wait, waits[i]))
	}
	// Chance often makes waits that lie near a straight line, so a slow rise must fit more closely.
	tolerance := noiseMS / 3.0
	if steep {
		tolerance = noiseMS
	}
	return b.misfits(waits, tolerance) <= len(waits)/6 || round(waits) || steep && waits[len(waits)-1] > 10*waits[0]
}

func (b backoff) grows() *reading {
	if b.jitter {
		return b.trend(0)
	}
	return b.each(3, func(s series) *reading {
		if flat(s.waits) {
			return disproved(s.calls, "%s; expected the waits to grow (if they are random, add jitter = true)", s)
		} else if climbs(s.waits) < 2 {
			return s.inconclusive()
		} else if !b.scheduled(s.waits) {
			return b.trend(0)
		}
		return nil
	})
}

func (b backoff) growsBy(factor float64) *reading {
	if b.jitter {
		return b.trend(factor)
	}
	return b.each(3, func(s series) *reading {
		least := func(after float64) float64 { return 0.85 * min(b.capMS, factor*after) }
		waits, doubt := b.rising(s), false
		for i, wait := range waits[1:] {
			// A wait that the one before it shows to be late is no measure for the next.
			late := i > 0 && beyond(waits[i], factor*waits[i-1])
			if wait < least(waits[i]-noiseMS) && !late {
				return disproved(s.calls, "%s; expected each wait to be %v times the last, up to any cap that is declared", s, factor)
			}
			doubt = doubt || wait < least(waits[i]) && waits[i] > noiseMS
		}
		if doubt || climbs(waits) < 2 {
			return s.inconclusive()
		}
		return nil
	})
}

func (b backoff) capped() *reading {
	const stallMS = 5 * noiseMS
	var doubt *reading
	got := b.each(1, func(s series) *reading {
		longest := slices.Max(s.waits)
		if longest > 1.1*b.capMS+stallMS {
			return disproved(s.calls, "%s; expected no wait over %s", s, lasting(b.capMS))
		} else if beyond(longest, b.capMS) {
			doubt = unproved(s.calls, "%s, which is over the cap of %s by no more than a busy machine could add", s, lasting(b.capMS))
			return doubt
		}
		// Waits that were still growing when the tool recovered might have gone on to any length.
		level := 1
		if b.jitter {
			level = 3
		}
		if n := len(s.waits) - level; !s.gaveUp && (n < 1 || slices.Max(s.waits[n:]) > 1.1*slices.Max(s.waits[:n])+5) {
			return unproved(s.calls, "%s, and the waits had not levelled off, so the cap was not tested; %s", s, failForLonger)
		}
		return nil
	})
	return cmp.Or(got, doubt)
}
