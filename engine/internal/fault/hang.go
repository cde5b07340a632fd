package fault

import (
	"net/http"
	"time"

	"github.com/preflight/preflight/spec"
)

// Hang is a timeout that comes after a long wait.
var Hang = &Kind{
	Name: "hang",
	Tool: &OnTool{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			f.Delay = b.Duration("delay", time.Minute, 0)
		},
		Failure:    timedOut,
		LosesReply: always,
	},
	Model: &OnModel{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			f.Status, f.Delay = http.StatusGatewayTimeout, b.Duration("delay", time.Minute, 0)
		},
	},
}
