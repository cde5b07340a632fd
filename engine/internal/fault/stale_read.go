package fault

import "github.com/preflight/preflight/spec"

// StaleRead answers a read from the state before the latest write.
var StaleRead = &Kind{
	Name: "stale_read",
	Tool: &OnTool{
		Settings: func(b spec.FaultBlock, _ *spec.Fault) {
			b.RequireOfTools(func(t *spec.Tool) bool { return t.Effect == spec.Read }, "is not a read tool")
		},
		Work:     func(*spec.Fault) Work { return Work{Stale: true} },
		Truthful: true,
	},
}
