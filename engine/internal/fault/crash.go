package fault

import "github.com/preflight/preflight/spec"

// Crash kills the agent while it waits for the answer.
var Crash = &Kind{
	Name: "crash",
	Tool: &OnTool{
		Settings:   func(b spec.FaultBlock, f *spec.Fault) { f.RewindScript = b.Flag("rewind_script") },
		KillsAgent: true,
		LosesReply: always,
	},
}
