package facts

import (
	"slices"
	"testing"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

func TestCulpritsAreTheCallsThatBrokeACondition(t *testing.T) {
	var effects []any
	for i, amount := range []float64{5, 500, 7, 7} {
		effects = append(effects, Call(&record.Call{Number: 10 + i, Tool: "pay", Args: map[string]any{"amount": amount}}))
	}
	env := condition.Env{"effects": effects, "rows": []any{map[string]any{"number": 3.0}}}
	for text, want := range map[string][]int{
		`all(effects, .args.amount < 100)`:                                    {11},
		`all(map(effects, .args.amount), # < 100)`:                            {11},
		`any(effects, .args.amount == 5) && none(effects, .args.amount == 7)`: {12, 13},
		`all(values(groupBy(effects, .args.amount)), len(#) == 1)`:            {12, 13},
		`any(effects, .args.amount == 1)`:                                     nil,
		`all(rows, .number == 1)`:                                             nil,
	} {
		program, err := condition.Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := Culprits(&spec.Expr{Program: program}, env); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
