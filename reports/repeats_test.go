package reports

import (
	"math"
	"testing"
)

// The intervals were found in Python as the roots of the score test, by bisection, and pass^k with math.comb.
func TestStatisticsMatchWorkedValues(t *testing.T) {
	for _, c := range []struct {
		passed, trials   int
		low, high, pass3 float64
	}{
		{8, 10, 0.490162, 0.943318, 0.466667},
		{0, 20, 0, 0.161125, 0},
		{20, 20, 0.838875, 1, 1},
		{81, 263, 0.255289, 0.366210, 0.028465},
	} {
		low, high := wilson(c.passed, c.trials)
		if pass3 := passK(c.passed, c.trials, 3); max(math.Abs(low-c.low), math.Abs(high-c.high), math.Abs(pass3-c.pass3)) > 1e-6 {
			t.Errorf("%+v: got %v, %v and %v", c, low, high, pass3)
		}
	}
	twenty := []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20}
	for share, want := range map[float64]float64{0.5: 10, 0.95: 19, 0.99: 20} {
		if got := nearestRank(twenty, share); got != want {
			t.Errorf("percentile %v is %v", share, got)
		}
	}
}

func TestOnlyAllIsAHundredPercent(t *testing.T) {
	for share, want := range map[float64]string{1: "100%", 0.9996: ">99.9%", 2.0 / 3: "66.7%", 0.0001: "<0.1%", 0: "0%"} {
		if got := Percent(share); got != want {
			t.Errorf("%v is %s", share, got)
		}
	}
}
