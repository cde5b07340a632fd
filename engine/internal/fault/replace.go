package fault

import "github.com/preflight/preflight/spec"

// Replace answers with the suite's result in place of the tool's.
var Replace = &Kind{
	Name: "replace",
	Tool: &OnTool{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			b.Require("result")
			f.Result = b.Expr("result")
		},
		Result: func(f *spec.Fault) *spec.Expr { return f.Result },
	},
}
