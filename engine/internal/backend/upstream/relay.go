package upstream

import (
	"context"
	"crypto/rand"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/engine/internal/backend"
)

// relays leads an MCP server's notifications to the calls under way, by progress token.
type relays struct{ byToken sync.Map }

func (r *relays) listen(params *mcp.CallToolParams, relay backend.Relay) (stop func()) {
	if relay == nil {
		relay = func(any) {}
	}
	token := rand.Text()
	params.Meta = mcp.Meta{mcp.MetaKeyLogLevel: "debug"} // how the current revision asks for logs
	params.SetProgressToken(token)
	r.byToken.Store(token, relay)
	return func() { r.byToken.Delete(token) }
}

func (r *relays) options() *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
			token, _ := n.Params.ProgressToken.(string)
			if relay, ok := r.byToken.Load(token); ok {
				relay.(backend.Relay)(n.Params)
			}
		},
		// A log message names no call, so any one carries it.
		LoggingMessageHandler: func(_ context.Context, n *mcp.LoggingMessageRequest) {
			r.byToken.Range(func(_, relay any) bool {
				relay.(backend.Relay)(n.Params)
				return false
			})
		},
	}
}
