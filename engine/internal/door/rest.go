package door

import (
	"net/http"

	"github.com/preflight/preflight/engine/internal/gateway"
)

// newRESTDoor serves the tools that have routes. It is nil if none has.
func newRESTDoor(g *gateway.Gateway) http.Handler { return nil }
