package judge

import (
	"math/rand/v2"
	"testing"

	"github.com/preflight/preflight/engine/record"
)

// Random waits can fool any rule, so this bounds how often. Run it with -v for the rates.
func TestRatesUnderFullJitter(t *testing.T) {
	const draws = 1000
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct {
		check  string
		factor float64
		wrong  record.Status
	}{{"backoff.grows", 1, ""}, {"backoff.grows", 2, record.Violated}, {"backoff.jitter", 2, record.Violated}} {
		judge := judgeOf(t, "backoff {;grows = true;jitter = true;}", c.check)
		for _, size := range [][2]int{{1, 4}, {1, 6}, {3, 4}, {3, 6}} {
			seen := map[record.Status]int{}
			for range draws {
				p := blank()
				for id := range size[0] {
					all, base := make([]float64, size[1]), 500.0
					for i := range all {
						all[i], base = base*random.Float64(), base*c.factor
					}
					p.fails(id, all...)
				}
				got, _ := judge(p)
				seen[got]++
			}
			t.Logf("%s, factor %v, %d calls of %d retries: %d passed, %d failed, %d errors", c.check, c.factor, size[0], size[1], seen[""], seen[record.Violated], seen[record.Unjudged])
			if seen[c.wrong] > draws/25 {
				t.Error("more than 4% of the verdicts are wrong")
			}
		}
	}
}
