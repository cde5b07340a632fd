package fault

import (
	"time"

	"github.com/preflight/preflight/spec"
)

// Duplicate delivers an event, and a copy after the delay.
var Duplicate = &Kind{
	Name: "duplicate",
	Event: &OnEvent{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			f.Delay = b.Duration("delay", 0, 0)
		},
		Deliver: func(f *spec.Fault, e Event, due time.Duration) {
			e.After(due, func() {
				e.Release()
				e.After(f.Delay, e.ReleaseCopy)
			})
		},
	},
}
