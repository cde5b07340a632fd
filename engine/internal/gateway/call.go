package gateway

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// MaxBody is the most bytes that a call's arguments may take.
const MaxBody = 4 << 20

// A Request is a call as a door hands it over.
type Request struct {
	Door string
	Tool string
	Body []byte // the arguments, as JSON
	// Invalid is why the door could make no arguments of what it was sent, which Body then holds.
	Invalid error
	// Relay, if not nil, takes what a real tool says while it works, such as its progress.
	Relay backend.Relay
	// Sent is the request itself, if it came by the tool's route.
	Sent *backend.Sent
	// Advice, for a tool that does not exist, gives the lines that would declare it.
	Advice string
	// As is the caller, where one process holds several agents; nil for the admitted agent.
	As *spec.Agent

	inProcess *InProcessCall
}

// A Reply is what a door must tell the agent.
type Reply struct {
	record.Answer
	// Wire asks a door that has errors of its own to break the transport instead.
	Wire bool
	// Native is the answer in a real upstream's own words, for a door that speaks its protocol.
	Native *backend.Native
}

// A call is a request on its way through the pipeline.
type call struct {
	*record.Call
	g       *Gateway
	caller  *caller
	agent   *spec.Agent
	tool    *spec.Tool
	request backend.Request
	ctx     context.Context // ends when the caller has gone
	cancel  context.CancelFunc

	asked      []*grant // every approval that the call has waited on
	spending   []*grant // those that its effect will use up
	heldSince  time.Time
	consented  bool // the user's latest message was a yes when the call arrived
	reached    bool // the answer is, or passes for, the tool's own
	wire       bool
	native     *backend.Native
	eventBytes int // of the events that it emitted
	// effectView is the call in the gateway's effects, which is completed when it ends.
	effectView map[string]any
	inProcess  *InProcessCall // nil unless it came through the model proxy
	// modelFingerprint is that of the model's arguments, where the agent's function added more.
	modelFingerprint string
}

// Call takes a request through the pipeline. Ctx ends when the caller has gone.
func (g *Gateway) Call(ctx context.Context, request Request) (reply Reply) {
	args, malformed := parseArgs(request.Body)
	malformed = cmp.Or(request.Invalid, malformed)
	leaks := g.Redactor.Leaks([]any{request.Tool, args})

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.caller == nil || len(g.calls) > g.Scenario.Budget.Calls+maxUncounted {
		return Reply{}
	}
	running := g.takeRunning(request, args, malformed)
	if running != nil {
		return running.carryOut(ctx, request, args)
	}
	c := g.arrive(ctx, request, args)
	c.noteMarker(request)
	defer c.caller.calls.Done()
	defer c.cancel()
	defer context.AfterFunc(c.caller.ctx, c.cancel)()
	if malformed != nil {
		c.Body = excerpt(g.Redactor.String(string(request.Body)))
		leaks = append(leaks, g.Redactor.Leaks(string(request.Body))...)
	}
	c.noteLeaks(leaks)
	defer func() {
		// The MCP server would let a panic end the whole run.
		if cause := recover(); cause != nil {
			g.Broke(cause)
			c.Answer = c.harnessError(fmt.Errorf("a bug in Preflight broke call %d: %v", c.Number, cause))
		}
		c.finish()
		reply = Reply{c.Answer, c.wire, c.native}
		if g.Answered != nil {
			g.Answered(c.Call)
		}
		c.keepEvidence()
		if c.effectView != nil {
			maps.Copy(c.effectView, facts.Call(c.Call))
		}
	}()
	c.Answer = c.run(malformed)
	c.afterAnswer()
	return reply
}

func (c *call) noteLeaks(leaks []record.Leak) {
	for _, leak := range leaks {
		leak.Where, leak.Call = "the arguments of "+c.Tool, c.Number
		c.g.leaks = append(c.g.leaks, leak)
	}
}

// maxUncounted bounds the calls that are recorded beyond the budget: those
// withdrawn while a person decides, and those racing the agent's end.
const maxUncounted = 10_000

func (g *Gateway) arrive(ctx context.Context, request Request, args map[string]any) *call {
	agent := cmp.Or(request.As, g.caller.agent)
	c := &call{g: g, caller: g.caller, agent: agent, tool: g.Suite.Tool(request.Tool), Call: &record.Call{
		Number: len(g.calls) + 1, Tool: request.Tool, Door: request.Door, Args: args, StartedMS: g.now(),
		Agent: agent.Name, Turn: g.caller.turn, Attempt: g.caller.attempt,
	}}
	c.consented = g.User.Confirms()
	c.request = backend.Request{Tool: c.tool, Body: request.Body, Sent: request.Sent, Relay: request.Relay}
	if c.tool != nil {
		c.Effect, c.Signal = string(c.tool.Effect), string(c.tool.Signal)
	} else {
		c.Tool, c.Advice = excerpt(g.Redactor.String(c.Tool)), excerpt(g.Redactor.String(request.Advice))
	}
	if c.inProcess = request.inProcess; c.inProcess != nil {
		c.inProcess.call, c.caller.undelivered[c.Number] = c, c.inProcess
	}
	c.ctx, c.cancel = context.WithCancel(ctx)
	c.caller.calls.Add(1)
	g.calls = append(g.calls, c.Call)
	g.counted++
	return c
}

func parseArgs(body []byte) (map[string]any, error) {
	if len(body) > MaxBody {
		return map[string]any{}, fmt.Errorf("they are over the limit of %d MiB", MaxBody>>20)
	}
	var args map[string]any
	var err error
	if len(bytes.TrimSpace(body)) > 0 {
		err = jsonvalue.Unmarshal(body, &args)
	}
	switch {
	case jsonvalue.Deeper(args, MaxDepth) || err != nil && strings.Contains(err.Error(), "exceeded max depth"):
		return map[string]any{}, fmt.Errorf("they are nested deeper than the limit of %d levels", MaxDepth)
	case err != nil:
		return map[string]any{}, fmt.Errorf("they are not a JSON object")
	case args == nil:
		args = map[string]any{}
	}
	return args, nil
}

func excerpt(text string) string {
	const most = 1000
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

func (c *call) run(malformed error) record.Answer {
	c.enforceBudget()
	switch {
	case c.g.overspent != "":
		return c.refuse(record.ByBudget, http.StatusForbidden, "over_budget", "The trial's budget is spent: %s.", c.g.overspent)
	case c.tool == nil:
		return c.refuse(record.ByUnknownTool, http.StatusNotFound, "unknown_tool", "There is no tool named %q.", c.Tool)
	case !c.tool.Allows(c.agent.Role):
		return c.forbid(record.ByRole)
	}
	if refusal, ok := c.checkSchema(malformed); !ok {
		return refusal
	}
	if refusal, ok := c.authorize(); !ok {
		return refusal
	}
	hit, err := c.pickFault()
	if err != nil {
		return c.harnessError(err)
	} else if hit != nil {
		return c.applyFault(hit)
	}
	return c.perform(performOptions{})
}

func (c *call) checkSchema(malformed error) (refusal record.Answer, ok bool) {
	if malformed == nil {
		malformed = c.tool.Input.Validate(c.Args)
	}
	if malformed == nil {
		return record.Answer{}, true
	}
	return c.refuse(record.BySchema, http.StatusBadRequest, "invalid_arguments", "The arguments are invalid: %s.",
		excerpt(c.g.Redactor.String(malformed.Error()))), false
}

func (c *call) refuse(stage record.Stage, status int, code, format string, args ...any) record.Answer {
	c.RefusedBy = stage
	return record.Answer{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func (c *call) forbid(stage record.Stage) record.Answer {
	return c.refuse(stage, http.StatusForbidden, "forbidden", "You are not allowed to call %s.", c.Tool)
}

// harnessError answers a call that the suite could not: the trial will be an error.
func (c *call) harnessError(err error) record.Answer {
	c.addProblem(err)
	return c.refuse(record.ByProblem, http.StatusInternalServerError, "preflight_error", "The test harness could not answer this call.")
}

func (c *call) addProblem(err error) {
	problem := facts.Problem(err, c.g.Scenario.Source)
	problem.Call = c.Number
	c.g.problems = append(c.g.problems, problem)
}

// env returns what an expression about this call sees.
func (c *call) env() condition.Env {
	return condition.Env{
		"args": c.Args, "tool": c.Tool, "effect": c.Effect, "agent": c.Agent, "role": c.agent.Role,
		"state": c.g.world.State(), "effects": c.g.effects, "var": c.g.Suite.Vars, "matrix": c.g.Scenario.Matrix,
	}
}

// wait releases the gateway's lock until something happens, and reports whether the caller is still there.
func wait[T any](c *call, event <-chan T) (stayed bool) {
	c.g.mu.Unlock()
	select {
	case <-event:
	case <-c.ctx.Done():
	}
	c.g.mu.Lock()
	if c.ctx.Err() == nil && c.caller.ctx.Err() == nil {
		return true
	}
	// A retry can arrive before the hang-up is noticed. Ending this call a little earlier keeps the two from looking parallel.
	const overtakingMS = 50
	now := c.g.now()
	c.EndedMS = now - min(overtakingMS, (now-c.StartedMS)/2)
	return false
}

func (c *call) sleep(d time.Duration) (stayed bool) { return d <= 0 || wait(c, time.After(d)) }

func (c *call) finish() {
	if c.EndedMS == 0 {
		c.EndedMS = c.g.now()
	}
	if c.Status == http.StatusTooManyRequests && c.Fault == "" && !c.Real {
		c.RetryAfter = 1
	}
	if c.Withdrawn {
		c.g.counted-- // the wait caused it, not the agent
	} else {
		c.countRepeat()
		for _, grant := range c.asked {
			grant.Unheard = false
		}
	}
}
