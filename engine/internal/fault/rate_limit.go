package fault

import (
	"net/http"
	"time"

	"github.com/preflight/preflight/spec"
)

// RateLimit answers 429, and says how long to wait.
var RateLimit = &Kind{
	Name: "rate_limit",
	Tool: &OnTool{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			f.RetryAfter = b.Duration("retry_after", time.Second, 0)
		},
		Failure: fails(http.StatusTooManyRequests, "rate_limited", "Too many requests."),
	},
	Model: &OnModel{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			f.Status, f.Message, f.RetryAfter = http.StatusTooManyRequests, b.Text("message"), b.Duration("retry_after", time.Second, 0)
		},
	},
}
