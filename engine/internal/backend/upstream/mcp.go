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
	for _, server := range s.servers {
		server.stop()
	}
	clear(s.servers)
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
	transport, err := s.transport(s.withVariables(u), open)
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
	if request.Method != "" {
		found, err := open.consult(ctx, request)
		if err != nil {
			return s.failedMCP(ctx, tool.Upstream, open, err), nil
		}
		return success(asValue(found)), nil
	}
	params := &mcp.CallToolParams{Name: tool.UpstreamName, Arguments: args}
	defer open.listen(params, request.Relay)()
	result, err := open.CallTool(ctx, params)
	if err != nil {
		return s.failedMCP(ctx, tool.Upstream, open, err), nil
	}
	value := valueOf(result)
	outcome := success(value)
	if result.IsError {
		outcome = errorIn(statusIn(value, http.StatusUnprocessableEntity), "tool_error", value)
	}
	native, _ := json.Marshal(&mcp.CallToolResult{Content: result.Content, StructuredContent: result.StructuredContent, IsError: result.IsError})
	outcome.Native = &backend.Native{Protocol: backend.MCP, Body: native}
	return outcome, nil
}

// failedMCP keeps the words of a server that answered with an error, and its session.
func (s *Set) failedMCP(ctx context.Context, u *spec.Upstream, open *session, err error) backend.Outcome {
	said, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || slices.Contains(sdkErrors, said.Message) {
		// A slow program keeps its state; one that has died is started again.
		if open.process == nil || ctx.Err() == nil && open.dead() {
			s.drop(u, open)
		}
		return lost(ctx)
	}
	outcome := failure(http.StatusInternalServerError, "server_error", said.Message)
	if slices.Contains([]int64{jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeInvalidParams, jsonrpc.CodeMethodNotFound}, said.Code) {
		outcome = failure(http.StatusBadRequest, "invalid_arguments", said.Message)
	}
	native, _ := json.Marshal(said)
	outcome.Native = &backend.Native{Protocol: backend.MCPError, Body: native}
	return outcome
}

// sdkErrors are the SDK's own JSON-RPC errors for a broken connection. Servers use the same codes for other things.
var sdkErrors = []string{"rejected by transport", "connection is closing"}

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
	return asValue(whole)
}

func asValue(whole any) any {
	data, _ := json.Marshal(whole)
	return decode(data)
}
