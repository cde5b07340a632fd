// Package mcpdoor serves tools over MCP's streamable HTTP.
package mcpdoor

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

const (
	firstStateless = "2026-07-28"
	// exchangeHeader leads a tool call back to its HTTP request, which a stateful session's context does not.
	exchangeHeader = "Preflight-Exchange"
)

type mcpDoor struct {
	gateway   *gateway.Gateway
	endpoints map[endpointKey]*endpoint // made on first use; nil once closed
}

type endpointKey struct {
	as       *spec.Agent
	upstream *spec.Upstream
}

// New returns a door at /mcp, and at /servers/NAME/mcp for each server of an mcp_config.
func New(g *gateway.Gateway) door.Door { return &mcpDoor{g, map[endpointKey]*endpoint{}} }

func (d *mcpDoor) Route(to door.Target, r *http.Request) (handler http.Handler, idle bool) {
	upstream, path := serverAt(d.gateway.Suite, to.Path)
	listing := upstream != nil && path == "tools" && r.Method == http.MethodGet
	if !to.InTrial || path != "mcp" && path != "mcp/" && !listing || d.endpoints == nil {
		return nil, false
	}
	key := endpointKey{to.As, upstream}
	if d.endpoints[key] == nil {
		d.endpoints[key] = newEndpoint(d.gateway, to.As, upstream)
	}
	if listing {
		return http.HandlerFunc(d.endpoints[key].listSchemas), true
	}
	return d.endpoints[key].handler(to.Fixed), door.Idling(r)
}

func (d *mcpDoor) Close() {
	for _, endpoint := range d.endpoints {
		for session := range endpoint.server.Sessions() {
			_ = session.Close()
		}
	}
	d.endpoints = nil
}

// An endpoint serves one caller in one trial, because a handler finds its sessions by id alone.
type endpoint struct {
	gateway         *gateway.Gateway
	as              *spec.Agent    // nil for the admitted agent
	upstream        *spec.Upstream // the one server that it stands for; nil for all tools
	server          *mcp.Server
	current, legacy http.Handler
	exchanges       sync.Map
	lastExchange    atomic.Int64
}

func newEndpoint(g *gateway.Gateway, as *spec.Agent, upstream *spec.Upstream) *endpoint {
	e := &endpoint{gateway: g, as: as, upstream: upstream}
	e.server = mcp.NewServer(&mcp.Implementation{Name: "preflight", Version: "1"}, serverOptions(g.Suite, upstream))
	e.server.AddReceivingMiddleware(e.intercept)
	handler := func(options *mcp.StreamableHTTPOptions) http.Handler {
		options.MaxRequestBodyBytes = 2 * gateway.MaxBody // so that the gateway sees, and records, a call that is too large
		return http.NewCrossOriginProtection().Handler(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return e.server }, options))
	}
	// The current revision needs a stateless handler, and a legacy cancel only reaches a stateful one.
	e.current = handler(&mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true})
	e.legacy = handler(&mcp.StreamableHTTPOptions{})
	return e
}

// handler may adopt sessions that it does not know: a service at a fixed address keeps one from trial to trial.
func (e *endpoint) handler(adopt bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e.serve(w, r, r.Header.Get("Mcp-Protocol-Version") >= firstStateless || adopt && e.unknownSession(r.Header.Get("Mcp-Session-Id")))
	})
}

func (e *endpoint) unknownSession(id string) bool {
	for session := range e.server.Sessions() {
		if session.ID() == id {
			return false
		}
	}
	return id != ""
}

func (e *endpoint) serve(w http.ResponseWriter, r *http.Request, stateless bool) {
	id, x := strconv.FormatInt(e.lastExchange.Add(1), 10), &exchange{ResponseWriter: w, ctx: r.Context()}
	e.exchanges.Store(id, x)
	defer e.exchanges.Delete(id)
	r.Header.Set(exchangeHeader, id)
	if stateless {
		e.current.ServeHTTP(x, r)
	} else {
		e.legacy.ServeHTTP(x, r)
	}
	x.finish()
}

// intercept takes the tool methods from the SDK, which would turn away a call
// to an unknown tool unrecorded, and cannot change its list at a handoff.
func (e *endpoint) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		defer func() {
			// The SDK calls this from a goroutine of its own, where a panic would end the whole run.
			if cause := recover(); cause != nil {
				e.gateway.Broke(cause)
				result, err = nil, errors.New("the test harness could not answer")
			}
		}()
		switch r := request.(type) {
		case *mcp.CallToolRequest:
			return e.call(ctx, r)
		case *mcp.ReadResourceRequest:
			return e.readResource(method, r.Params)
		case *mcp.GetPromptRequest:
			return e.getPrompt(method, r.Params)
		}
		if result, err = next(ctx, method, request); err != nil {
			return nil, err
		}
		return result, e.fillList(method, result)
	}
}

// fillList completes an empty list that the SDK has made. It leaves other results alone.
func (e *endpoint) fillList(method string, result mcp.Result) error {
	switch list := result.(type) {
	case *mcp.ListToolsResult:
		for _, tool := range e.tools() {
			list.Tools = append(list.Tools, describe(tool))
		}
	case *mcp.ListResourcesResult:
		return listAll(e, method, &list.Resources)
	case *mcp.ListResourceTemplatesResult:
		return listAll(e, method, &list.ResourceTemplates)
	case *mcp.ListPromptsResult:
		return listAll(e, method, &list.Prompts)
	}
	return nil
}

// describe leaves the output schema out: clients throw on a result that breaks it, which is what some faults are for.
func describe(tool *spec.Tool) *mcp.Tool {
	listed := &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Input.JSON}
	if tool.Offer == nil {
		listed.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: tool.Effect == spec.Read, IdempotentHint: tool.Idempotent, DestructiveHint: new(tool.Effect == spec.Irreversible)}
		return listed
	}
	listed.Title = tool.Offer.Title
	annotations, _ := json.Marshal(tool.Offer.Annotations)
	_ = json.Unmarshal(annotations, &listed.Annotations) // they were read from this type
	return listed
}

func (e *endpoint) call(ctx context.Context, request *mcp.CallToolRequest) (mcp.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	found, _ := e.exchanges.Load(request.Extra.Header.Get(exchangeHeader))
	x, connected := found.(*exchange)
	if connected {
		defer context.AfterFunc(x.ctx, cancel)() // no stream can be resumed, so a disconnect is a cancel
	} else {
		cancel()
	}
	tool, advice := e.toolNamed(request.Params.Name)
	reply := e.gateway.Call(ctx, gateway.Request{Door: "mcp", Tool: tool, Advice: advice, Body: request.Params.Arguments, As: e.as, Relay: relayTo(ctx, request)})
	if reply.Wire && connected && !reply.OK() {
		x.replace(reply.Answer)
	}
	if said := rpcError(reply.Native); said != nil {
		if reply.Notice != "" {
			said.Message += "\nNotice: " + reply.Notice
		}
		return nil, said
	}
	result := inBand(reply.Answer)
	// An agent is given a real MCP server's result as that server wrote it.
	if native := new(mcp.CallToolResult); reply.Native != nil && reply.Native.Protocol == backend.MCP && jsonvalue.Unmarshal(reply.Native.Body, native) == nil {
		result = &mcp.CallToolResult{Content: native.Content, StructuredContent: native.StructuredContent, IsError: native.IsError}
	}
	if reply.Notice != "" {
		if len(result.Content) > 0 {
			result.StructuredContent = nil // a client that finds it shows its model nothing else
		}
		result.Content = append(result.Content, &mcp.TextContent{Text: "Notice: " + reply.Notice})
	}
	return result, nil
}

func relayTo(ctx context.Context, request *mcp.CallToolRequest) backend.Relay {
	return func(notification any) {
		switch n := notification.(type) {
		case *mcp.ProgressNotificationParams:
			if token := request.Params.GetProgressToken(); token != nil {
				_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: n.Progress, Total: n.Total, Message: n.Message})
			}
		case *mcp.LoggingMessageParams:
			_ = request.Session.Log(ctx, &mcp.LoggingMessageParams{Level: n.Level, Logger: n.Logger, Data: n.Data})
		}
	}
}
