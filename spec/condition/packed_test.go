package condition

import (
	"testing"

	"github.com/preflight/preflight/spec/jsonvalue"
)

func TestAPackedResultReadsLikeAnyOther(t *testing.T) {
	env := func(form func(any) any) Env {
		var calls []any
		for _, id := range []string{"a", "b", "c", "d", "a"} {
			calls = append(calls, map[string]any{"result": form(map[string]any{"rows": []any{id}})})
		}
		return Env{"calls": append(calls, map[string]any{"result": nil}), "field": "result"}
	}
	for _, text := range []string{
		"calls[0].result.rows", "calls[1]?.result?.rows?.[0]", "calls[5].result?.rows ?? 1", "get(calls, 9)?.result.rows", "calls[2][field].rows",
		"get(calls[3], field).rows", "values(calls[0])[0].rows", "toPairs(calls[0])[0][1].rows", "toJSON(calls[0])", "len(uniq(calls))",
		"calls[0] == {result: {rows: ['a']}}", "calls[0] == calls[1]", "map(calls, .result?.rows == calls[0].result.rows)",
	} {
		program, err := Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		want, err := program.Value(env(func(value any) any { return value }))
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		packed := env(jsonvalue.Pack)
		if got, err := program.Value(packed); err != nil || Show(got) != Show(want) {
			t.Errorf("%s is %s (%v), want %s", text, Show(got), err, Show(want))
		}
		if _, still := packed["calls"].([]any)[0].(map[string]any)["result"].(jsonvalue.Packed); !still {
			t.Errorf("%s left a result unpacked", text)
		}
	}
}
