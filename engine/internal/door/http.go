package door

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// cutOff is the start of a result that never ends. It is the same whatever the call did.
const cutOff = `{"id": "`

func serveTools(g *gateway.Gateway, as *spec.Agent, path string, w http.ResponseWriter, r *http.Request) {
	name, isCall := strings.CutPrefix(path, "tools/")
	switch {
	case r.Method == http.MethodGet && (path == "tools" || path == "tools/"):
		listTools(g, as, w)
	case r.Method == http.MethodPost && isCall:
		body, err := io.ReadAll(io.LimitReader(r.Body, gateway.MaxBody+1))
		if err != nil {
			panic(http.ErrAbortHandler) // half a request is no call
		}
		writeAnswer(w, g.Call(r.Context(), gateway.Request{Door: "http", Tool: name, Body: body, As: as}).Answer)
	case isCall || path == "tools":
		writeError(w, http.StatusMethodNotAllowed, "method_not_allowed", "Use GET /tools, or POST /tools/NAME.")
	default:
		writeError(w, http.StatusNotFound, "not_found", "Use GET /tools, or POST /tools/NAME.")
	}
}

func listTools(g *gateway.Gateway, as *spec.Agent, w http.ResponseWriter) {
	type listed struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		InputSchema json.RawMessage `json:"input_schema"`
	}
	tools := []listed{}
	for _, tool := range g.Tools(as) {
		tools = append(tools, listed{tool.Name, tool.Description, tool.Input.JSON})
	}
	writeJSON(w, http.StatusOK, map[string]any{"tools": tools})
}

func writeAnswer(w http.ResponseWriter, answer record.Answer) {
	body := map[string]any{}
	switch {
	case answer.Status == 0:
		panic(http.ErrAbortHandler)
	case answer.Unreadable:
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"result": `+cutOff)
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
	writeJSON(w, answer.Status, body)
}

func writeError(w http.ResponseWriter, status int, code, message string) {
	writeAnswer(w, record.Answer{Status: status, Code: code, Message: message})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body)
}
