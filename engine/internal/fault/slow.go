package fault

import "github.com/preflight/preflight/spec"

// Slow gives the true answer late.
var Slow = &Kind{
	Name: "slow",
	Tool: &OnTool{
		Settings: func(b spec.FaultBlock, _ *spec.Fault) { b.Require("delay") },
		Truthful: true,
	},
}
