package mcpdoor

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/spec"
)

// serverOptions announce what the suite's MCP upstreams do, or only one of them.
func serverOptions(suite *spec.Suite, only *spec.Upstream) *mcp.ServerOptions {
	can := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Logging: &mcp.LoggingCapabilities{}}
	var instructions []string
	for _, u := range suite.Upstreams {
		if only != nil && u != only {
			continue
		}
		if u.Server.Instructions != "" {
			instructions = append(instructions, u.Server.Instructions)
		}
		if u.Server.Resources {
			can.Resources = &mcp.ResourceCapabilities{}
		}
		if u.Server.Prompts {
			can.Prompts = &mcp.PromptCapabilities{}
		}
	}
	return &mcp.ServerOptions{Capabilities: can, Instructions: strings.Join(instructions, "\n\n")}
}

// listAll adds every upstream's resources, templates or prompts to a list.
func listAll[T any](e *endpoint, method string, list *[]T) error {
	for _, u := range e.servers(method) {
		var theirs []T
		err := e.consult(u, method, map[string]any{}, &theirs)
		// Many servers with resources have no method for templates.
		if said, ok := errors.AsType[*jsonrpc.Error](err); err != nil && (!ok || said.Code != jsonrpc.CodeMethodNotFound) {
			return err
		}
		*list = append(*list, theirs...)
	}
	return nil
}

// fetch fills in a resource or a prompt from the first upstream that has it.
func (e *endpoint) fetch(method string, params map[string]any, into any) error {
	var err error = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "No server has it."}
	for _, u := range e.servers(method) {
		if err = e.consult(u, method, params, into); err == nil {
			break
		}
	}
	return err
}

func (e *endpoint) readResource(method string, params *mcp.ReadResourceParams) (mcp.Result, error) {
	var theirs struct{ Contents []*mcp.ResourceContents }
	if err := e.fetch(method, map[string]any{"uri": params.URI}, &theirs); err != nil {
		return nil, err
	}
	return &mcp.ReadResourceResult{Contents: theirs.Contents, Cacheable: mcp.Cacheable{CacheScope: "private"}}, nil
}

func (e *endpoint) getPrompt(method string, params *mcp.GetPromptParams) (mcp.Result, error) {
	var theirs mcp.GetPromptResult
	arguments := map[string]any{}
	for name, value := range params.Arguments {
		arguments[name] = value
	}
	if err := e.fetch(method, map[string]any{"name": params.Name, "arguments": arguments}, &theirs); err != nil {
		return nil, err
	}
	return &mcp.GetPromptResult{Description: theirs.Description, Messages: theirs.Messages}, nil
}

func (e *endpoint) consult(u *spec.Upstream, method string, params map[string]any, into any) error {
	outcome, err := e.gateway.Consult(u, method, params)
	if said := rpcError(outcome.Native); said != nil {
		return said
	} else if err != nil || !outcome.OK() {
		return errors.New("the server gave no answer")
	}
	data, _ := json.Marshal(outcome.Result)
	return json.Unmarshal(data, into)
}

// rpcError returns the JSON-RPC error that a real server answered with, or nil.
func rpcError(native *backend.Native) *jsonrpc.Error {
	if said := new(jsonrpc.Error); native != nil && native.Protocol == backend.MCPError && json.Unmarshal(native.Body, said) == nil {
		return said
	}
	return nil
}
