package judge

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/preflight/preflight/engine/record"
)

// A jitterer waits from a share of a limit up to the limit, which starts at 500 ms.
type jitterer struct{ factor, share float64 }

func (j jitterer) record(random *rand.Rand, calls, retries int) *tape {
	p := blank()
	for id := range calls {
		all, limit := make([]float64, retries), 500.0
		for i := range all {
			all[i], limit = limit*(j.share+(1-j.share)*random.Float64()), limit*j.factor
		}
		p.fails(id, all...)
	}
	return p
}

// Random waits can fool any rule, so this bounds how often. Run it with -v for the rates.
func TestRatesUnderJitter(t *testing.T) {
	const seeds, passed = 1000, record.Status("")
	const grows, doubles = "backoff {;grows = true;jitter = true;}", "backoff {;factor = 2;jitter = true;}"
	for _, c := range []struct {
		body, check string
		agent       jitterer
		wrong       record.Status
		mostWrong   int
	}{
		{grows, "grows", jitterer{1, 0}, passed, 2},
		{grows, "grows", jitterer{1, 0.5}, passed, 0},
		{grows, "grows", jitterer{2, 0}, record.Violated, 1},
		{grows, "grows", jitterer{2, 0.5}, record.Violated, 0},
		{grows, "grows", jitterer{1.5, 0}, record.Violated, 5},
		{doubles, "factor", jitterer{1, 0}, passed, 2},
		{doubles, "factor", jitterer{1.3, 0}, passed, 10},
		{doubles, "factor", jitterer{2, 0}, record.Violated, 5},
		{grows, "jitter", jitterer{2, 0}, record.Violated, 40},
		{"backoff { grows = true }", "grows", jitterer{1, 0}, passed, 40},
	} {
		judge := judgeOf(t, c.body, "backoff."+c.check)
		for _, size := range [][2]int{{1, 4}, {1, 6}, {1, 9}, {3, 4}, {3, 6}} {
			seen := map[record.Status]int{}
			for seed := range uint64(seeds) {
				got, _ := judge(c.agent.record(rand.New(rand.NewPCG(seed, 4)), size[0], size[1]))
				seen[got]++
			}
			t.Logf("%s of %s, %+v, %d calls of %d retries: %d passed, %d errors, %d failed", c.check, c.body, c.agent, size[0], size[1], seen[passed], seen[record.Unjudged], seen[record.Violated])
			if seen[c.wrong] > c.mostWrong {
				t.Errorf("more than %d verdicts are wrong", c.mostWrong)
			}
			if c.check == "grows" && c.agent.factor == 2 && size[1] == retriesToTell(2) && seen[passed] < 0.95*seeds {
				t.Error("the retries that an error asks for do not tell")
			}
		}
	}
}

func TestAnOpenTrendSaysHowManyRetriesWouldTell(t *testing.T) {
	judge := judgeOf(t, "backoff {;grows = true;jitter = true;}", "backoff.grows")
	for _, p := range []*tape{waits(100, 300), waits(60, 170, 330, 480)} {
		if got, message := judge(p); got != record.Unjudged || !strings.Contains(message, "about 9 retries") {
			t.Errorf("%s: %s", got, message)
		}
	}
}
