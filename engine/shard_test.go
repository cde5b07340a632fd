package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/preflight/preflight/engine/record"
)

type trialAt struct {
	id    string
	index int
}

func TestEveryTrialIsInExactlyOneShard(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		whole := make([]record.Scenario, 1+random.IntN(12))
		for i := range whole {
			whole[i] = record.Scenario{ID: fmt.Sprint(i), Trials: random.IntN(1 + random.IntN(40)), MinPassRate: []float64{1, 1, 0.5}[random.IntN(3)], Consistent: random.IntN(4) == 0}
		}
		of, held, parts := 1+random.IntN(9), map[trialAt]int{}, map[string]int{}
		for index := 1; index <= of; index++ {
			for id, part := range (Shard{index, of}).share(whole) {
				parts[id]++
				for i := range part.Trials {
					held[trialAt{id, part.Offset + i + 1}]++
				}
			}
		}
		for _, s := range whole {
			if together := s.MinPassRate < 1 || s.Consistent || s.Trials == 0; parts[s.ID] == 0 || together && parts[s.ID] != 1 {
				t.Fatalf("%+v is in %d of %d shards", s, parts[s.ID], of)
			}
			for i := 1; i <= s.Trials; i++ {
				if held[trialAt{s.ID, i}] != 1 {
					t.Fatalf("trial %d of %+v is in %d of %d shards", i, s, held[trialAt{s.ID, i}], of)
				}
				delete(held, trialAt{s.ID, i})
			}
		}
		if len(held) > 0 {
			t.Fatalf("trials that nobody planned: %v", held)
		}
	}
}
