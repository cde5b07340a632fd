// Package bridge serves a trial's tools to an agent that speaks MCP only over standard input and output.
package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Run forwards tool requests from standard input to the MCP server at endpoint, until the agent hangs up.
func Run(ctx context.Context, endpoint string) error {
	self := &mcp.Implementation{Name: "preflight", Version: "1"}
	// Without keep-alives, Go never sends a call twice; and no proxy belongs on loopback.
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	session, err := mcp.NewClient(self, nil).Connect(ctx, &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: true}, nil)
	if err != nil {
		return fmt.Errorf("cannot reach a trial at that URL: %w; pass $(PREFLIGHT_MCP_URL) from the agent's command or env", err)
	}
	defer session.Close()

	hello := session.InitializeResult()
	can := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: hello.Capabilities.Resources, Prompts: hello.Capabilities.Prompts}
	server := mcp.NewServer(self, &mcp.ServerOptions{Capabilities: can, Instructions: hello.Instructions})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if result, err := forward(ctx, session, request); result != nil || err != nil {
				return result, asSaid(err)
			}
			result, err := next(ctx, method, request)
			if err == nil {
				err = fillList(ctx, session, result)
			}
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				err = restoreSchemas(ctx, client, endpoint, list.Tools)
			}
			return result, asSaid(err)
		}
	})
	return server.Run(ctx, &mcp.StdioTransport{})
}

// restoreSchemas takes the tools' schemas from the trial's HTTP list, because the SDK's client rounds the long numbers in them.
func restoreSchemas(ctx context.Context, client *http.Client, endpoint string, tools []*mcp.Tool) error {
	address, err := url.JoinPath(endpoint, "..", "tools")
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var list struct {
		Tools []struct {
			Name   string
			Schema json.RawMessage `json:"input_schema"`
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&list); err != nil {
		return fmt.Errorf("cannot read the trial's tools: %w", err)
	}
	schemas := map[string]json.RawMessage{}
	for _, tool := range list.Tools {
		schemas[tool.Name] = tool.Schema
	}
	for _, tool := range tools {
		if schema, ok := schemas[tool.Name]; ok {
			tool.InputSchema = schema
		}
	}
	return nil
}
