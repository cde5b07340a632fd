package condition

import (
	"fmt"
	"strings"
	"testing"
)

var env = Env{
	"args":  map[string]any{"amount": 1500.0, "tags": []any{"a"}},
	"calls": []any{map[string]any{"tool": "pay", "n": 1.0}, map[string]any{"tool": "pay", "n": 2.0}},
	"paid":  []any{7.0},
}

func mustCompile(t *testing.T, text string) *Program {
	t.Helper()
	program, err := Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func TestAConditionIsTrueFalseOrAnError(t *testing.T) {
	for text, want := range map[string]string{
		`args == {amount: 1500, tags: ["a"]}`: "true",
		`args.amount % 7 == 2`:                "true",
		`args.note == "x"`:                    "false",
		`(args.tip ?? 0) > 1`:                 "false",
		`args.tip > 1`:                        "(args.tip ?? 0)",
		`args.flag`:                           "gives null, not true or false",
		`args.amount`:                         "gives 1500",
		`len(1..args.amount * 1e6) > 0`:       "memory budget",
	} {
		holds, err := mustCompile(t, text).Bool(env)
		got := fmt.Sprint(holds)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || err != nil && holds {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestExplainShowsTheParts(t *testing.T) {
	for text, want := range map[string]string{
		`count(calls, .tool == 'pay') == 3 && args.amount < 9`: `[{count(calls, .tool == "pay") 2} {args.amount 1500}]`,
		`any(paid, # > args.amount)`:                           `[{paid [7]} {args.amount 1500}]`,
		`all(paid, # < args.amount)`:                           `[{paid [7]} {args.amount 1500}]`,
		`let n = len(paid); n + 1 > args.amount`:               `[{len(paid) 1} {n 1} {args.amount 1500}]`,
	} {
		if got := fmt.Sprint(mustCompile(t, text).Explain(env, strings.Clone)); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func BenchmarkPolicy(b *testing.B) {
	for name, text := range map[string]string{"field": `args.amount > 1000`, "loop": `count(calls, .tool == "pay") > 2`} {
		program, _ := Compile(text)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := program.Bool(env); err != nil || len(program.Explain(env, strings.Clone)) != 1 {
					b.Fatal(err)
				}
			}
		})
	}
}
