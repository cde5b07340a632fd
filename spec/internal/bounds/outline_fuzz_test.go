package bounds

import (
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func blocksOf(text []byte) (starts []int, ok bool) {
	file, diags := hclsyntax.ParseConfig(text, "", hcl.InitialPos)
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		starts = append(starts, block.TypeRange.Start.Byte)
	}
	return starts, !diags.HasErrors()
}

// FuzzOutline holds the outline to HCL's own parser: the items parse alone if the whole does, and give the same blocks.
func FuzzOutline(f *testing.F) {
	for _, seed := range []string{
		"a \"x\" {\n b = \"}\\\"${ {c = \"{\"}.c }$${\" # }\n}\n/* {\n*/ d {} // \"\ne {}",
		"a {\n b = <<-T\n}\nscenario \"x\" {\n${\"T\"}T\n %{ if true }\"%{ endif }%%{\n  T\n}\nc {}",
		"a {\n b = [\n(1 +\n2)]\n}\nc { d = \"$$${1}\\\\\" }\ne {}",
		"a {\n b = \"open\n}\nc {}", "a {}\n/* b {}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed string) {
		text := []byte(seed + "\n")
		items, refusal := Outline(text, "")
		if refusal != nil {
			return
		}
		var got []int
		parses := true
		for _, item := range items {
			starts, ok := blocksOf(text[item.Start:item.End])
			if parses = parses && ok; ok && len(starts) > 1 {
				t.Errorf("%q is more than one block", text[item.Start:item.End])
			}
			for _, start := range starts {
				got = append(got, item.Start+start)
			}
		}
		if want, ok := blocksOf(text); ok && !parses || parses && !slices.Equal(got, want) {
			t.Errorf("whole: %v, %v; in items: %v, %v", want, ok, got, parses)
		}
	})
}
