package incident

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func FuzzTrace(f *testing.F) {
	f.Add(`{"input": "hi ${x}"}` + "\n" + `{"tool": "pay", "input": {"to": "a@b.co"}, "error": {"status": 504}}` + "\n" + `{"tool": "pay", "output": [1]}`)
	f.Add(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"1","spanId":"2","parentSpanId":"2","status":{"code":2}},` +
		`{"traceId":"1","spanId":"3","parentSpanId":"2","attributes":[{"key":"gen_ai.tool.name","value":{"stringValue":"pay"}},` +
		`{"key":"gen_ai.tool.call.result","value":{"arrayValue":{"values":[{"intValue":"1"}]}}}]}]}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := Read("trace", text, "")
		if err != nil {
			return
		}
		if scenario, _, err := trace.Scenario(Options{Name: "s"}); err == nil {
			file, diags := hclsyntax.ParseConfig(scenario, "", hcl.InitialPos)
			if diags.HasErrors() || len(file.Body.(*hclsyntax.Body).Blocks) != 1 {
				t.Errorf("%v in\n%s", diags, scenario)
			}
		}
	})
}
