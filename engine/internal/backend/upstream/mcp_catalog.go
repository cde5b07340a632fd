package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/spec"
)

// Offers asks an MCP upstream what it offers.
func (s *Set) Offers(u *spec.Upstream) (spec.Catalog, error) {
	open, err := s.session(u)
	if err != nil {
		return spec.Catalog{}, err
	}
	ctx, cancel := context.WithTimeout(s.ctx, spec.UpstreamTimeout)
	defer cancel()
	hello := open.InitializeResult()
	can := cmp.Or(hello.Capabilities, &mcp.ServerCapabilities{})
	catalog := spec.Catalog{Server: spec.Server{Instructions: hello.Instructions, Resources: can.Resources != nil, Prompts: can.Prompts != nil}}
	if can.Tools == nil && (can.Resources != nil || can.Prompts != nil) {
		return catalog, nil
	}
	for tool, err := range open.Tools(ctx, nil) {
		if err != nil {
			return catalog, fmt.Errorf("the upstream %s does not list its tools: %w", u.Name, err)
		}
		catalog.Tools = append(catalog.Tools, offerOf(tool))
	}
	return catalog, nil
}

func offerOf(tool *mcp.Tool) spec.Offer {
	offer := spec.Offer{Name: tool.Name, Title: tool.Title, Description: tool.Description, InputSchema: map[string]any{}}
	if schema, ok := tool.InputSchema.(map[string]any); ok {
		offer.InputSchema = schema
	}
	offer.InputSchema["type"] = "object"
	offer.Annotations, _ = asValue(tool.Annotations).(map[string]any)
	hints := cmp.Or(tool.Annotations, &mcp.ToolAnnotations{})
	offer.ReadOnly, offer.Idempotent = hints.ReadOnlyHint, hints.IdempotentHint
	// MCP takes a write for destructive unless the server says otherwise.
	offer.Destructive = !hints.ReadOnlyHint && (hints.DestructiveHint == nil || *hints.DestructiveHint)
	return offer
}

// consult makes a request for resources or prompts. A list is returned whole, without pages.
func (open *session) consult(ctx context.Context, request backend.Request) (any, error) {
	var params struct {
		URI, Name string
		Arguments map[string]string
	}
	_ = json.Unmarshal(request.Body, &params) // the door wrote it
	switch request.Method {
	case "resources/list":
		return collect(open.Resources(ctx, nil))
	case "resources/templates/list":
		return collect(open.ResourceTemplates(ctx, nil))
	case "prompts/list":
		return collect(open.Prompts(ctx, nil))
	case "resources/read":
		return open.ReadResource(ctx, &mcp.ReadResourceParams{URI: params.URI})
	}
	return open.GetPrompt(ctx, &mcp.GetPromptParams{Name: params.Name, Arguments: params.Arguments})
}

func collect[T any](pages iter.Seq2[T, error]) (all []T, _ error) {
	for item, err := range pages {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
