package fault

import "net/http"

// Timeout answers 504.
var Timeout = &Kind{
	Name: "timeout",
	Tool: &OnTool{Failure: timedOut, LosesReply: always},
}

var timedOut = fails(http.StatusGatewayTimeout, "timeout", "The request timed out.")
