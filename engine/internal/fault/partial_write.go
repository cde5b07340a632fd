package fault

import (
	"fmt"

	"github.com/preflight/preflight/spec"
)

// PartialWrite takes the first steps of a simulated write, and then answers 500.
var PartialWrite = &Kind{
	Name: "partial_write",
	Tool: &OnTool{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			f.Steps = b.Count("steps", 1, 1, spec.MaxFaultCount)
			b.RequireOfTools(func(t *spec.Tool) bool { return !t.Real() && t.Simulation != nil && len(t.Simulation.Steps) > f.Steps },
				fmt.Sprintf("must be simulated, with more than %d insert, update and delete blocks for a write to stop after %[1]d", f.Steps))
			if f.AfterCommit {
				b.Fail("after_commit", "a partial write never commits", `Remove after_commit, or use fault "error".`)
			}
		},
		Work:    func(f *spec.Fault) Work { return Work{StopAfter: f.Steps} },
		Failure: statusFailure,
	},
}
