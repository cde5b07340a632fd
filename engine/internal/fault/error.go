package fault

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Error answers with an HTTP error status.
var Error = &Kind{
	Name: "error",
	Tool: &OnTool{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			f.Status, f.RetryAfter = b.Count("status", 500, 400, 599), b.Duration("retry_after", 0, 0)
		},
		Failure:    statusFailure,
		LosesReply: func(f *spec.Fault) bool { return slices.Contains([]int{500, 502, 504}, f.Status) },
	},
	Model: &OnModel{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			f.Status, f.Message, f.RetryAfter = b.Count("status", 500, 400, 599), b.Text("message"), b.Duration("retry_after", 0, 0)
		},
	},
}

func statusFailure(f *spec.Fault) record.Answer {
	status := cmp.Or(f.Status, http.StatusInternalServerError)
	text := cmp.Or(http.StatusText(status), "Error")
	answer := record.Answer{Status: status, Code: strings.ReplaceAll(strings.ToLower(text), " ", "_"), Message: text + "."}
	switch status {
	case http.StatusInternalServerError:
		answer.Code = "internal_error"
	case http.StatusTooManyRequests:
		answer.RetryAfter = 1
	}
	return answer
}
