package spec

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/preflight/preflight/spec/condition"
)

// A Reply is how a simulation's answer is sent over REST.
type Reply struct {
	Status  int
	Headers map[string]string
	// ContentType, if set, has a text sent as it is, and not as JSON.
	ContentType string
}

func decodeReply(b *block) Reply {
	reply := Reply{Status: b.count("status", http.StatusOK, 200, 299), Headers: map[string]string{}, ContentType: b.text("content_type")}
	for name, value := range b.env("headers") {
		if !headerName.MatchString(name) {
			b.fail(b.placeOf("headers", name), fmt.Sprintf("%q is not the name of a header", name), `For example: headers = { ETag = "v1" }.`)
		} else if value != nil {
			reply.Headers[name] = *value
		}
	}
	return reply
}

func decodeReject(b *block, seen scope) Reject {
	reject := Reject{Code: b.label, When: b.condition("when", seen), Status: b.count("status", http.StatusBadRequest, 200, 599), Message: b.text("message")}
	if reject.Status != http.StatusOK && reject.Status < http.StatusBadRequest {
		b.fail(b.place("status"), fmt.Sprintf("a reject cannot have the status %d", reject.Status), "Use one from 400 to 599, or 200 for an API that refuses in its body.")
	}
	reject.Body = b.data("body")
	if text, _ := reject.Body.(string); strings.IndexAny(strings.TrimSpace(text), "{['") == 0 {
		reject.Body, reject.BodyExpr = nil, b.expr("body", seen, condition.WantAny, "")
	}
	b.codes[reject.Code] = true
	return reject
}
