package fault

import (
	"time"

	"github.com/preflight/preflight/spec"
)

// Drop never delivers an event.
var Drop = &Kind{
	Name:  "drop",
	Event: &OnEvent{Deliver: func(*spec.Fault, Event, time.Duration) {}},
}
