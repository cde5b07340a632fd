package simulated

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/world"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// OverHTTP returns a value as a simulation's reply sends it.
func OverHTTP(reply spec.Reply, value any) *backend.Native {
	native := &backend.Native{Protocol: backend.HTTP, Status: cmp.Or(reply.Status, http.StatusOK), Header: http.Header{}}
	native.Header.Set("Content-Type", cmp.Or(reply.ContentType, "application/json"))
	for name, text := range reply.Headers {
		native.Header.Set(name, text)
	}
	if text, isText := value.(string); isText && reply.ContentType != "" {
		native.Body = []byte(text)
	} else {
		native.Body = []byte(condition.Show(value) + "\n")
	}
	return native
}

func rejection(reject *spec.Reject, reply spec.Reply, draft *world.Draft) (outcome backend.Outcome, err error) {
	body := reject.Body
	if reject.BodyExpr != nil {
		if body, err = draft.Value(reject.BodyExpr); err != nil {
			return outcome, err
		}
	}
	message := cmp.Or(reject.Message, strings.ReplaceAll(reject.Code, "_", " "))
	outcome = backend.Outcome{Rejected: true, Answer: record.Answer{Status: reject.Status, Code: reject.Code, Message: message}}
	if reject.Status == http.StatusOK {
		if body == nil {
			body = map[string]any{"ok": false, "error": reject.Code}
		}
		outcome.Refused, outcome.Result = true, body
	}
	if _, isText := body.(string); isText {
		reply.ContentType = cmp.Or(reply.ContentType, "text/plain")
	}
	if body != nil {
		outcome.Native = OverHTTP(spec.Reply{Status: reject.Status, ContentType: reply.ContentType}, body)
	}
	return outcome, nil
}
