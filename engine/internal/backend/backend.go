// Package backend is what stands behind the gateway. Its packages simulated and upstream (MCP, REST and
// commands) implement [Backend]; cassettes and the announcing of side effects wrap one.
package backend

import (
	"net/http"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A Backend does a tool's work.
type Backend interface {
	// Call makes a call exactly once, and waits for it even if the agent has gone. An error means that nothing was done.
	Call(Request) (Outcome, error)
}

// A Request is a call that the gateway has authorized. Wrappers pass it on whole.
type Request struct {
	Tool *spec.Tool
	Body []byte // the arguments, as JSON
	// Sent is the agent's own request, if it came by the tool's route.
	Sent  *Sent
	Relay Relay // may be nil
	// Method, if set, asks the tool's MCP server for resources or prompts, and calls no tool.
	Method string
}

// Sent is a REST request as the agent wrote it.
type Sent struct {
	Path, Query string // escaped
	Header      http.Header
	Body        []byte
}

// A Relay passes an MCP notification from a real tool on to the agent.
type Relay func(notification any)

// An Outcome is a tool's answer. If it is Unknown, so is the fate of a write.
type Outcome struct {
	record.Answer
	Native *Native

	// The rest is known only of a simulation.
	Rejected   bool
	StepsDone  int // of a write that was stopped part of the way
	HandoffTo  string
	SendEvents func() // to call once the write is booked; nil if it has none
}

// Native is an answer as a real upstream wrote it.
type Native struct {
	Protocol string
	Status   int
	Header   http.Header // a link that leads back to the upstream is a path below its http_url
	Body     []byte
}

// The protocols of a native answer.
const (
	HTTP     = "http"
	MCP      = "mcp"
	MCPError = "mcp_error" // a JSON-RPC error
)
