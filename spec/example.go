package spec

import "github.com/preflight/preflight/spec/condition"

// An Example is a call that a tool's simulation and its real back end must both answer as stated.
type Example struct {
	Name string
	Args map[string]any
	// Error is the code that is expected, or empty for a success.
	Error string
	// Result, if not nil, must be within the answer, which may have further fields.
	Result    any
	Condition *Expr // over args and result
	Source    Source
}

func decodeExample(b *block, tool *Tool) *Example {
	seen := func() condition.Fields {
		return condition.Fields{"var": b.worldScope()["var"], "args": b.argsType(tool.Name), "result": nil}
	}
	e := &Example{Name: b.label, Args: b.object("args"), Error: b.text("error"), Result: b.data("result"), Condition: b.condition("condition", seen), Source: b.source()}
	if e.Args == nil {
		e.Args = map[string]any{}
	}
	if tool.Input != nil {
		if err := tool.Input.Validate(e.Args); err != nil {
			b.fail(b.place("args"), "the example's arguments break the tool's schema", "%s.", err)
		}
	}
	if e.Error != "" && (e.Result != nil || e.Condition != nil) {
		b.fail(b.place("error"), "an example expects a result or an error, not both", "Remove one.")
	}
	return e
}
