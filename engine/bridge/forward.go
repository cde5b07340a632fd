package bridge

import (
	"context"
	"errors"
	"iter"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// forward passes on a request for one thing, and returns nothing for any other.
// Each result is made afresh, because the agent may speak another revision than the gateway did.
func forward(ctx context.Context, session *mcp.ClientSession, request mcp.Request) (mcp.Result, error) {
	switch r := request.(type) {
	case *mcp.CallToolRequest:
		params := &mcp.CallToolParams{Name: r.Params.Name}
		if len(r.Params.Arguments) > 0 {
			params.Arguments = r.Params.Arguments
		}
		result, err := session.CallTool(ctx, params)
		if err != nil {
			return nil, err
		}
		return &mcp.CallToolResult{Content: result.Content, StructuredContent: result.StructuredContent, IsError: result.IsError}, nil
	case *mcp.ReadResourceRequest:
		result, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: r.Params.URI})
		if err != nil {
			return nil, err
		}
		return &mcp.ReadResourceResult{Contents: result.Contents, Cacheable: result.Cacheable}, nil
	case *mcp.GetPromptRequest:
		result, err := session.GetPrompt(ctx, &mcp.GetPromptParams{Name: r.Params.Name, Arguments: r.Params.Arguments})
		if err != nil {
			return nil, err
		}
		return &mcp.GetPromptResult{Description: result.Description, Messages: result.Messages}, nil
	}
	return nil, nil
}

// fillList completes an empty list with the gateway's, which has one page.
func fillList(ctx context.Context, session *mcp.ClientSession, result mcp.Result) error {
	switch list := result.(type) {
	case *mcp.ListToolsResult:
		return fill(&list.Tools, session.Tools(ctx, nil))
	case *mcp.ListResourcesResult:
		return fill(&list.Resources, session.Resources(ctx, nil))
	case *mcp.ListResourceTemplatesResult:
		return fill(&list.ResourceTemplates, session.ResourceTemplates(ctx, nil))
	case *mcp.ListPromptsResult:
		return fill(&list.Prompts, session.Prompts(ctx, nil))
	}
	return nil
}

func fill[T any](list *[]T, items iter.Seq2[T, error]) error {
	for item, err := range items {
		if err != nil {
			return err
		}
		*list = append(*list, item)
	}
	return nil
}

// asSaid takes the SDK's own words from around a JSON-RPC error.
func asSaid(err error) error {
	if said, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return said
	}
	return err
}
