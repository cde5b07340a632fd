package model

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/preflight/preflight/engine/record"
)

// pickFault takes the first fault that is due. The caller holds the lock.
func (x *exchange) pickFault() {
	if hit := x.faults.Pick(func(int) bool { return true }, nil); hit.Fault != nil {
		x.fault, x.call.Fault, x.call.FaultNumber = hit.Fault, string(hit.Fault.Kind), hit.Number
	}
}

// undoFault takes back a cut_stream that found no answer to cut.
func (x *exchange) undoFault() {
	if x.fault != nil {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.faults.Undo(x.call.FaultNumber)
		x.fault, x.call.Fault, x.call.FaultNumber = nil, "", 0
	}
}

// applyFault answers in the model's place, so no tokens are used.
func (x *exchange) applyFault() {
	x.call.Tokens = &record.Tokens{}
	select {
	case <-time.After(x.fault.Delay):
	case <-x.ctx.Done():
		hangUp()
	}
	x.refuse(failure{x.fault.Status, x.fault.Message, x.fault.RetryAfter})
}

type failure struct {
	status     int
	message    string
	retryAfter time.Duration
}

type object = map[string]any

var (
	anthropicErrors = map[int]string{
		401: "authentication_error", 402: "billing_error", 403: "permission_error", 404: "not_found_error",
		413: "request_too_large", 429: "rate_limit_error", 504: "timeout_error", 529: "overloaded_error",
	}
	openAICodes = map[int]any{401: "invalid_api_key", 429: "rate_limit_exceeded"}
)

// refuse answers with an error in the shape of the API that was called.
func (x *exchange) refuse(f failure) {
	message := cmp.Or(f.message, cmp.Or(http.StatusText(f.status), "Overloaded")+".")
	openAIType, anthropicType := "invalid_request_error", "invalid_request_error"
	if f.status >= 500 {
		openAIType, anthropicType = "server_error", "api_error"
	} else if f.status == http.StatusTooManyRequests {
		openAIType = "requests"
	}
	body := object{"error": object{"message": message, "type": openAIType, "param": nil, "code": openAICodes[f.status]}}
	if x.anthropic {
		body = object{"type": "error", "error": object{"type": cmp.Or(anthropicErrors[f.status], anthropicType), "message": message}}
	}
	if f.retryAfter > 0 {
		x.w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(f.retryAfter.Seconds()))))
		x.w.Header().Set("Retry-After-Ms", strconv.FormatInt(f.retryAfter.Milliseconds(), 10))
	}
	x.call.Status = f.status
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(f.status)
	_, _ = x.w.Write(encode(body))
}
