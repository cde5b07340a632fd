// Package bridge serves a trial's tools to an agent that speaks MCP only over standard input and output.
package bridge

import (
	"context"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Run forwards tool requests from standard input to the MCP server at url, until the agent hangs up.
func Run(ctx context.Context, url string) error {
	self := &mcp.Implementation{Name: "preflight", Version: "1"}
	// Without keep-alives, Go never sends a call twice; and no proxy belongs on loopback.
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	session, err := mcp.NewClient(self, nil).Connect(ctx, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: true}, nil)
	if err != nil {
		return fmt.Errorf("cannot reach a trial at that URL: %w; pass $(PREFLIGHT_MCP_URL) from the agent's command or env", err)
	}
	defer session.Close()

	server := mcp.NewServer(self, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil {
				return forward(ctx, session, call.Params)
			}
			result, err := next(ctx, method, request)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				theirs, err := session.ListTools(ctx, nil)
				if err != nil {
					return nil, err
				}
				list.Tools = theirs.Tools
			}
			return result, err
		}
	})
	return server.Run(ctx, &mcp.StdioTransport{})
}

func forward(ctx context.Context, session *mcp.ClientSession, call *mcp.CallToolParamsRaw) (mcp.Result, error) {
	params := &mcp.CallToolParams{Name: call.Name}
	if len(call.Arguments) > 0 {
		params.Arguments = call.Arguments
	}
	result, err := session.CallTool(ctx, params)
	if err != nil {
		return nil, err
	}
	// A fresh result, because the agent may speak another revision than the gateway did.
	return &mcp.CallToolResult{Content: result.Content, StructuredContent: result.StructuredContent, IsError: result.IsError}, nil
}
