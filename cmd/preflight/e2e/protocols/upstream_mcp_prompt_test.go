package protocols_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

var lookHints = &mcp.ToolAnnotations{Title: "Look", ReadOnlyHint: true, OpenWorldHint: new(false)}

// library is an MCP server with all that goes into a prompt. Its tool fails, and names the session in which it did.
func library() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "library"}, &mcp.ServerOptions{Instructions: "Look first.", PageSize: 1})
	server.AddTool(&mcp.Tool{Name: "look", Annotations: lookHints, InputSchema: map[string]any{"type": "object"}}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "No such shelf in " + r.Session.ID()}
	})
	for _, name := range []string{"rules", "hours"} {
		server.AddResource(&mcp.Resource{Name: name, URI: "test://" + name}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "The " + name + "."}}}, nil
		})
	}
	server.AddPrompt(&mcp.Prompt{Name: "greet"}, func(_ context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "Greet " + r.Params.Arguments["who"]}}}}, nil
	})
	return server
}

func TestAnMCPServersPromptReachesTheAgent(t *testing.T) {
	t.Parallel()
	server := library()
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(remote.Close)
	top := fmt.Sprintf("upstream \"library\" { mcp_url = %q }\ntool \"look\" {\neffect = \"read\"\nupstream = \"library\"\n}\n", remote.URL)
	eachClientOf(t, top, "", func(t *testing.T, session *mcp.ClientSession, finish func() *record.Trial) {
		defer finish()
		ctx := t.Context()
		if got := session.InitializeResult().Instructions; got != "Look first." {
			t.Errorf("the instructions are %q", got)
		}
		tools := must(session.ListTools(ctx, nil)).Tools
		if look := tools[slices.IndexFunc(tools, func(t *mcp.Tool) bool { return t.Name == "look" })]; !reflect.DeepEqual(look.Annotations, lookHints) {
			t.Errorf("the annotations are %+v", look.Annotations)
		}
		if resources, prompts := must(session.ListResources(ctx, nil)).Resources, must(session.ListPrompts(ctx, nil)).Prompts; len(resources) != 2 || len(prompts) != 1 {
			t.Errorf("%d resources and %d prompts", len(resources), len(prompts))
		}
		testkit.Contains(t, must(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "test://rules"})).Contents[0].Text, "The rules.")
		greeting := must(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "greet", Arguments: map[string]string{"who": "Ann"}}))
		testkit.Contains(t, greeting.Messages[0].Content.(*mcp.TextContent).Text, "Greet Ann")
		if _, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "test://none"}); err == nil {
			t.Error("a resource that is not there was read")
		}

		look := func() string {
			_, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "look"})
			said, ok := errors.AsType[*jsonrpc.Error](err)
			if !ok || said.Code != jsonrpc.CodeInternalError {
				t.Fatalf("the error is %v", err)
			}
			return said.Message
		}
		first := look()
		testkit.Contains(t, first, "No such shelf", look())

		paid := must(session.CallTool(ctx, &mcp.CallToolParams{Name: "pay", Arguments: map[string]any{"to": "ann"}}))
		if !reflect.DeepEqual(paid.StructuredContent, map[string]any{"paid": "ann"}) {
			t.Errorf("a simulation's structured content is %#v", paid.StructuredContent)
		}
	})
}
