package fault

import (
	"time"

	"github.com/preflight/preflight/spec"
)

// Reorder holds an event until a later one has passed, or the delay is over.
var Reorder = &Kind{
	Name: "reorder",
	Event: &OnEvent{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			f.Delay = b.Duration("delay", 5*time.Second, time.Millisecond)
		},
		Deliver: func(f *spec.Fault, e Event, due time.Duration) {
			e.After(due, func() { e.Hold(f.Delay) })
		},
	},
}
