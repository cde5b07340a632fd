package fault

import "github.com/preflight/preflight/spec"

// Outage is an error of the model that does not wear off.
var Outage = &Kind{
	Name: "outage",
	Model: &OnModel{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			f.Status, f.Message, f.RetryAfter = b.Count("status", 503, 400, 599), b.Text("message"), b.Duration("retry_after", 0, 0)
		},
		Lasting: true,
	},
}
