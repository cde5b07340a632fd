package fault

import "github.com/preflight/preflight/spec"

// Truncate ends the model's answer as its token limit would, inside the first tool call.
var Truncate = &Kind{
	Name: "truncate",
	Model: &OnModel{
		Settings:   func(b spec.FaultBlock, f *spec.Fault) { f.ValidJSON = b.Flag("valid_json") },
		CutsAnswer: true,
	},
}
