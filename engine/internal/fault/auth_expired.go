package fault

import (
	"net/http"
	"slices"

	"github.com/preflight/preflight/spec"
)

// AuthExpired answers 401 until the agent refreshes its credentials.
var AuthExpired = &Kind{
	Name: "auth_expired",
	Tool: &OnTool{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			f.RefreshWith = b.ToolName("refresh_with")
			f.Tools = slices.DeleteFunc(f.Tools, func(name string) bool { return name == f.RefreshWith })
		},
		Failure: fails(http.StatusUnauthorized, "auth_expired", "The credentials have expired."),
		Latches: true,
	},
}
