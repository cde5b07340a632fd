package fault

import (
	"net/http"

	"github.com/preflight/preflight/engine/record"
)

// Malformed answers 200 with a body that is cut off.
var Malformed = &Kind{
	Name: "malformed",
	Tool: &OnTool{Answer: record.Answer{Status: http.StatusOK, Unreadable: true}, LosesReply: always},
}
