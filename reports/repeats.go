package reports

import (
	"math"

	"github.com/preflight/preflight/engine/record"
)

// mostDecisions bounds how many different decisions are kept for one scenario.
const mostDecisions = 20

// Repeats is what a scenario's judged trials, those that passed or failed, say together.
type Repeats struct {
	Judged   int     `json:"judged"`
	PassRate float64 `json:"pass_rate"`
	// Low and High are the pass rate's 95% Wilson interval.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// PassK estimates, for each k, the chance that k trials in a row all pass.
	PassK map[int]float64 `json:"pass_k"`
	Flaky bool            `json:"flaky"`
	// Consistent says whether every trial made the same decision. It is nil for a single trial.
	Consistent *bool `json:"consistent"`
}

func (s *Scenario) addDecision(t *record.Trial) {
	if s.Decisions == nil {
		s.Decisions = map[string]int{}
	}
	if s.Decisions[t.Decision] > 0 || len(s.Decisions) < mostDecisions {
		s.Decisions[t.Decision]++
	}
	s.addSpending(t)
	s.MeanMS += (t.DurationMS - s.MeanMS) / float64(s.Passed+s.Failed)
}

func (s *Scenario) addSpending(t *record.Trial) {
	switch cost := costOf(t); {
	case cost == nil:
		s.MeanCost = nil
	case s.Passed+s.Failed == 1:
		s.MeanCost = new(*cost)
	case s.MeanCost != nil:
		*s.MeanCost += (*cost - *s.MeanCost) / float64(s.Passed+s.Failed)
	}
}

func (s *Scenario) measureRepeats() {
	if n := s.Passed + s.Failed; n > 0 {
		r := &Repeats{Judged: n, PassRate: float64(s.Passed) / float64(n), PassK: map[int]float64{}, Flaky: s.Flaky()}
		r.Low, r.High = wilson(s.Passed, n)
		for _, k := range []int{1, 2, 3, 5, 10} {
			if k <= n {
				r.PassK[k] = passK(s.Passed, n, k)
			}
		}
		if n > 1 {
			r.Consistent = new(len(s.Decisions) == 1)
		}
		s.Repeats = r
	}
}

func wilson(passed, trials int) (low, high float64) {
	const z = 1.959963984540054
	n := float64(trials)
	p := float64(passed) / n
	centre, margin := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return max(0, (centre-margin)/(1+z*z/n)), min(1, (centre+margin)/(1+z*z/n))
}

// passK is C(passed, k) / C(trials, k), which unlike the pass rate to the power k has no bias.
func passK(passed, trials, k int) float64 {
	chance := 1.0
	for i := range k {
		chance *= float64(max(0, passed-i)) / float64(trials-i)
	}
	return chance
}
