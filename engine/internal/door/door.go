// Package door listens for a trial's agent and hands each request to a [Door]. The packages below it
// are the protocols. A door only translates: everything that decides a call's fate is in the gateway.
package door

import (
	"net/http"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/spec"
)

// A Door translates one protocol to and from the gateway's calls, for one trial. Route and Close are never called at once.
type Door interface {
	// Route returns nil for a request that is not this door's. An idle request does not count as the agent's work.
	Route(to Target, r *http.Request) (handler http.Handler, idle bool)
	Close()
}

// An Opener makes a trial's door.
type Opener func(*gateway.Gateway) Door

// A Target is where a request is aimed.
type Target struct {
	InTrial bool   // below the trial's URL
	Path    string // what follows that URL, and any agents/NAME
	Fixed   bool   // at a gateway_address, where the trial's URL is the root
	// As is the agent that the path names, or nil for the admitted one. UnknownAgent says that it names one that is not running.
	As           *spec.Agent
	UnknownAgent bool
	// Outside is set if the agent meant the request for another host. No other field is then.
	Outside *Outside
}
