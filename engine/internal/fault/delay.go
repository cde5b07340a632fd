package fault

import (
	"time"

	"github.com/preflight/preflight/spec"
)

// Delay delivers an event late.
var Delay = &Kind{
	Name: "delay",
	Event: &OnEvent{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			b.Require("delay")
			f.Delay = b.Duration("delay", 0, time.Millisecond)
		},
		Deliver: func(f *spec.Fault, e Event, due time.Duration) {
			e.After(due+f.Delay, e.Release)
		},
	},
}
