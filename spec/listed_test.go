package spec_test

import (
	"reflect"
	"testing"

	"github.com/preflight/preflight/spec"
)

func TestTurnsFromAMatrixAreTheirBlocks(t *testing.T) {
	script := func(suite *spec.Suite, id string) (turns []spec.Turn) {
		for _, s := range suite.Scenarios {
			for _, turn := range s.Model.Script {
				if turn.Source = (spec.Source{}); s.ID == id {
					turns = append(turns, turn)
				}
			}
		}
		return turns
	}
	listed := valid(t, scenario(`model { turns = matrix.script }; `+block("matrix =", block("script =",
		`long = [{ calls = [{ tool = "refund", args = { id = "a" } }, { tool = "wipe" }], text = null, input_tokens = 3 }, { text = "Done." }]; `+
			`short = [{ finish_reason = "length" }]`))))
	for id, blocks := range map[string]string{
		"s[script=long]":  block("turn", `input_tokens = 3; call "refund" { args = { id = "a" } }; call "wipe" {}`) + `turn { text = "Done." }`,
		"s[script=short]": `turn { finish_reason = "length" }`,
	} {
		if got, want := script(listed, id), script(valid(t, scenario(block("model", blocks))), "s"); len(got) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %+v, want %+v", id, got, want)
		}
	}
}

func TestMistakesInListedTurns(t *testing.T) {
	for _, c := range []struct{ model, word, text string }{
		{`turns = []`, "[]", "has no turn"},
		{`turns = null`, "null", "has no turn"},
		{`turns = "hi"`, "hi", "list of objects"},
		{`turns = ["hi"]`, "hi", "turn 1 is not an object"},
		{`turns = [{ text = "a" }, {}]`, "{}", "turn 2 says nothing"},
		{`turns = [{ text = "a", call = [] }]`, "call", `Did you mean "calls"?`},
		{`turns = [{ finish_reason = "lengh" }]`, "lengh", `Did you mean "length"?`},
		{`turns = [{ calls = [{ args = {} }] }]`, "args", "call 1 has no tool"},
		{`turns = [{ text = "a" }]; turn { text = "b" }`, "text", "both turns and turn blocks"},
		{`turns = matrix.script`, "matrix", "no matrix here"},
	} {
		t.Run(c.text, func(t *testing.T) { refused(t, scenario(block("model", c.model)), c.word, c.text) })
	}
}
