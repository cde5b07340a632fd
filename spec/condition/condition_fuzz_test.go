package condition

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzCondition(f *testing.F) {
	for _, seed := range []string{
		`args.amount % 7 == 2 && "a" in args.tags`, `let n = count(calls, .tool == 'pay'); n > 1 ? {a: [n]} : nil`,
		`uniq(map(filter(calls, .n > 0), .tool))[0:1]`, `reduce(paid, #acc + #, 0) / (args?.tip ?? 2)`, `groupBy(calls, .tool) | values() | len()`,
	} {
		f.Add(seed)
	}
	scope := Fields{}
	for name, value := range env {
		scope[name] = Of(value, Closed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		program, err := Compile(text)
		if err != nil {
			return
		}
		program.Check(scope, WantBool)
		program.Explain(env, strings.Clone)
		program.Lookup("args", env)
		if holds, err := program.Bool(env); holds && err != nil {
			t.Errorf("it holds, and fails with %v", err)
		}
		if value, err := program.Value(env); err == nil && !json.Valid([]byte(Show(value))) {
			t.Errorf("%#v is shown as %s", value, Show(value))
		}
	})
}
