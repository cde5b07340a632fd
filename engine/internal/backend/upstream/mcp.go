package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/spec"
)

// A session is a connection to an MCP server, and its process if it is ours.
type session struct {
	*mcp.ClientSession
	process *process.Process
	relays
}

// Connect reaches every MCP upstream that a tool uses, so that no agent's call waits for one to start.
func (s *Set) Connect() error {
	for _, tool := range s.setting.Suite.Tools {
		if u := tool.Upstream; tool.Real() && u != nil && u.HTTPURL == "" {
			if _, err := s.session(u); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close ends the sessions and their programs.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range s.sessions {
		open.close()
	}
	clear(s.sessions)
}

func (open *session) close() process.Exit {
	if open.process != nil {
		open.process.Stop()
	}
	if open.ClientSession != nil {
		_ = open.Close()
	}
	if open.process != nil {
		return open.process.Wait()
	}
	return process.Exit{}
}

func (s *Set) session(u *spec.Upstream) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if open := s.sessions[u]; open != nil {
		return open, nil
	}
	ctx, cancel := context.WithTimeout(s.ctx, max(u.Timeout, spec.UpstreamTimeout))
	defer cancel()
	open := &session{}
	transport, err := s.transport(u, open)
	if err == nil {
		open.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "preflight", Version: "1"}, open.options()).Connect(ctx, transport, nil)
	}
	if err != nil {
		said := open.close().LastLines(10)
		return nil, errors.New(strings.TrimSpace(fmt.Sprintf("the upstream %s does not answer as an MCP server: %v; check its command or mcp_url\n%s", u.Name, err, said)))
	}
	if offered := open.InitializeResult().Capabilities; offered != nil && offered.Logging != nil {
		_ = open.SetLoggingLevel(ctx, &mcp.SetLoggingLevelParams{Level: "debug"}) // the agent chooses its own
	}
	s.sessions[u] = open
	return open, nil
}

func (s *Set) transport(u *spec.Upstream, open *session) (mcp.Transport, error) {
	if u.Program == nil {
		return &mcp.StreamableClientTransport{Endpoint: s.expand(u.MCPURL), HTTPClient: s.client(u), MaxRetries: -1, DisableStandaloneSSE: true}, nil
	}
	setting := s.setting
	setting.Agent = u.Program
	command := s.own(setting.Command(u.Program.Command))
	transport := &mcp.IOTransport{}
	var errIn, errOut error
	var toServer, fromServer *os.File
	command.In, toServer, errIn = os.Pipe()
	fromServer, command.Out, errOut = os.Pipe()
	defer command.In.Close()
	defer command.Out.Close()
	err := errors.Join(errIn, errOut)
	if err == nil {
		open.process, err = process.Start(command)
	}
	transport.Reader, transport.Writer = fromServer, toServer
	if err != nil {
		_, _ = toServer.Close(), fromServer.Close()
	}
	return transport, err
}

// drop forgets a session that may be broken, so that the next call makes a new one.
func (s *Set) drop(u *spec.Upstream, open *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[u] == open {
		delete(s.sessions, u)
		open.close()
	}
}

func (s *Set) callMCP(ctx context.Context, request backend.Request, args map[string]any) (backend.Outcome, error) {
	tool := request.Tool
	open, err := s.session(tool.Upstream)
	if err != nil {
		return backend.Outcome{}, err
	}
	params := &mcp.CallToolParams{Name: tool.UpstreamName, Arguments: args}
	defer open.listen(params, request.Relay)()
	result, err := open.CallTool(ctx, params)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && slices.Contains([]int64{jsonrpc.CodeInvalidParams, jsonrpc.CodeMethodNotFound}, refusal.Code) {
		return failure(http.StatusBadRequest, "invalid_arguments", refusal.Message), nil
	} else if err != nil {
		// A slow program keeps its state; one that has died is started again.
		if open.process == nil || ctx.Err() == nil && open.dead() {
			s.drop(tool.Upstream, open)
		}
		return lost(ctx), nil
	}
	value := valueOf(result)
	outcome := success(value)
	if result.IsError {
		outcome = errorIn(statusIn(value, http.StatusUnprocessableEntity), "tool_error", value)
	}
	native, _ := json.Marshal(&mcp.CallToolResult{Content: result.Content, StructuredContent: result.StructuredContent, IsError: result.IsError})
	outcome.Native = &backend.Native{Protocol: "mcp", Body: native}
	return outcome, nil
}

func (open *session) dead() bool {
	select {
	case <-open.process.Exited():
		return true
	case <-time.After(200 * time.Millisecond): // its pipe closes a moment before its end is noticed
		return false
	}
}

// valueOf is a result as conditions and the HTTP door see it.
func valueOf(result *mcp.CallToolResult) any {
	whole := result.StructuredContent
	if whole == nil && len(result.Content) == 1 {
		if item, ok := result.Content[0].(*mcp.TextContent); ok {
			return decode([]byte(item.Text))
		}
	}
	if whole == nil {
		whole = result.Content
	}
	data, _ := json.Marshal(whole)
	return decode(data)
}

// Offers lists an MCP upstream's tools.
func (s *Set) Offers(u *spec.Upstream) ([]spec.Offer, error) {
	open, err := s.session(u)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(s.ctx, spec.UpstreamTimeout)
	defer cancel()
	offers := []spec.Offer{}
	for tool, err := range open.Tools(ctx, nil) {
		if err != nil {
			return nil, fmt.Errorf("the upstream %s does not list its tools: %w", u.Name, err)
		}
		offer := spec.Offer{Name: tool.Name, Description: tool.Description, InputSchema: map[string]any{}}
		if schema, ok := tool.InputSchema.(map[string]any); ok {
			offer.InputSchema = schema
		}
		offer.InputSchema["type"] = "object"
		if hints := tool.Annotations; hints != nil {
			offer.ReadOnly, offer.Idempotent, offer.Destructive = hints.ReadOnlyHint, hints.IdempotentHint, hints.DestructiveHint != nil && *hints.DestructiveHint
		}
		offers = append(offers, offer)
	}
	return offers, nil
}
