// Mcpagent calls a tool over MCP, as a current client and as a legacy one, and leaves without closing either session.
// With an argument, it lists the tools first.
package main

import (
	"context"
	"io"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	ctx, url := context.Background(), os.Getenv("PREFLIGHT_MCP_URL")
	session, err := mcp.NewClient(&mcp.Implementation{Name: "soak"}, nil).Connect(ctx, &mcp.StreamableClientTransport{Endpoint: url}, nil)
	if err == nil && len(os.Args) > 1 {
		_, err = session.ListTools(ctx, nil)
	}
	if err == nil {
		_, err = session.CallTool(ctx, &mcp.CallToolParams{Name: "look", Arguments: map[string]any{}})
	}
	if err != nil {
		log.Fatal(err)
	}
	id := post(url, "", `"id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"soak","version":"1"}}`)
	post(url, id, `"method":"notifications/initialized"`)
	post(url, id, `"id":2,"method":"tools/call","params":{"name":"look","arguments":{}}`)
}

func post(url, session, fields string) string {
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(`{"jsonrpc":"2.0",`+fields+`}`))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {session}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.Header.Get("Mcp-Session-Id")
}
