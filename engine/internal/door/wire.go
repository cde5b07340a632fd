package door

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
)

// CutOff is the start of a result that never ends. It is the same whatever the call did.
const CutOff = `{"id": "`

// ReadBody reads just enough for the gateway to see that a call is too large. It drops a request that breaks off.
func ReadBody(r *http.Request) []byte {
	body, err := io.ReadAll(io.LimitReader(r.Body, gateway.MaxBody+1))
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	return body
}

// WriteAnswer writes an answer in Preflight's own JSON. One with no status drops the connection.
func WriteAnswer(w http.ResponseWriter, answer record.Answer) {
	body := map[string]any{}
	switch {
	case answer.Status == 0:
		panic(http.ErrAbortHandler)
	case answer.Unreadable:
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"result": `+CutOff)
		return
	case answer.OK():
		body["result"] = answer.Result
	default:
		body["error"] = map[string]string{"code": answer.Code, "message": answer.Message}
	}
	if answer.Notice != "" {
		body["notice"] = answer.Notice
	}
	if answer.RetryAfter > 0 || answer.RetryNow || answer.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", strconv.Itoa(answer.RetryAfter))
	}
	WriteJSON(w, answer.Status, body)
}

// WriteError answers a request that is not a call.
func WriteError(w http.ResponseWriter, status int, code, message string) {
	WriteAnswer(w, record.Answer{Status: status, Code: code, Message: message})
}

// WriteJSON leaves HTML characters unescaped.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body)
}
