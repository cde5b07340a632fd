package diff

import (
	"fmt"
	"math"

	"github.com/preflight/preflight/reports/internal/prose"
)

// A sample is a running mean with its spread, by Welford's method.
type sample struct {
	N       int     `json:"n"`
	Mean    float64 `json:"mean"`
	Squares float64 `json:"squares"` // of the distances from the mean
}

func (s *sample) add(x float64) {
	s.N++
	step := x - s.Mean
	s.Mean += step / float64(s.N)
	s.Squares += step * (x - s.Mean)
}

// varianceOfMean needs two values.
func (s sample) varianceOfMean() float64 { return s.Squares / float64(s.N-1) / float64(s.N) }

// A change is noise unless it is at least this share of the smaller mean, and this many standard errors.
const leastShare, leastErrors = 0.2, 3

type measure struct {
	section string
	format  func(float64) string
	floor   float64 // the least change worth telling
	// unrepeatedFloor takes its place where a single trial leaves the spread unknown.
	unrepeatedFloor float64
	of              func(*Scenario) sample
}

var measures = []measure{
	{"cost", prose.Cost, 0.0001, 0.0001, func(r *Scenario) sample { return r.Cost }},
	{"latency", prose.Latency, 250, 1000, func(r *Scenario) sample { return r.Latency }},
}

func (m measure) moved(old, now sample) bool {
	if old.N < 2 || now.N < 2 {
		return math.Abs(now.Mean-old.Mean) >= max(m.unrepeatedFloor, min(old.Mean, now.Mean))
	}
	return m.exceedsNoise(old.Mean, now.Mean, old.varianceOfMean()+now.varianceOfMean())
}

func (m measure) exceedsNoise(old, now, variance float64) bool {
	return math.Abs(now-old) >= max(m.floor, leastShare*min(old, now), leastErrors*math.Sqrt(variance))
}

func (m measure) describe(old, now float64) string {
	text := fmt.Sprintf("%s to %s a trial", m.format(old), m.format(now))
	if old > 0 {
		text += fmt.Sprintf(" (%+.0f%%)", 100*(now-old)/old)
	}
	return text
}

// costAndLatency compares only the scenarios in which both runs measured every judged trial.
func (c *comparison) costAndLatency() {
	for _, m := range measures {
		var before, after, deltas sample
		for _, pair := range c.shared {
			old, now := m.of(pair[0]), m.of(pair[1])
			if old.N < pair[0].judged() || now.N < pair[1].judged() {
				continue
			}
			before.add(old.Mean)
			after.add(now.Mean)
			deltas.add(now.Mean - old.Mean)
			if m.moved(old, now) {
				c.note(m.section, pair[1].ID, m.describe(old.Mean, now.Mean))
			}
		}
		// A drift too small to see in any one scenario shows when they all move together.
		if deltas.N >= 3 && m.exceedsNoise(before.Mean, after.Mean, deltas.varianceOfMean()) {
			overall := Change{Subject: fmt.Sprintf("all %d shared scenarios", deltas.N), Detail: m.describe(before.Mean, after.Mean)}
			c.changes[m.section] = append([]Change{overall}, c.changes[m.section]...)
		}
	}
}
