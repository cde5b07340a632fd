package gateway

import (
	"context"
	"maps"
	"slices"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// An InProcessCall is a model's call to a function of the agent's own. It passes the pipeline on its way to
// the agent, and is completed by [InProcessCall.Return] when the agent's result is on its way to the model.
type InProcessCall struct {
	// Runs says that the call goes on to the agent. If not, the model is told Answer.
	Runs   bool
	Answer record.Answer

	call        *call
	returned    bool
	fault       *spec.Fault // one that strikes after the commit
	faultNumber int
	replacement *record.Answer // of the agent's result
}

// CallInProcess returns nil if the agent has gone, or is being ended.
func (g *Gateway) CallInProcess(ctx context.Context, tool string, args []byte) *InProcessCall {
	p := &InProcessCall{}
	p.Answer = g.Call(ctx, Request{Door: "in_process", Tool: tool, Body: args, inProcess: p}).Answer
	g.mu.Lock()
	defer g.mu.Unlock()
	c := p.call
	if c == nil {
		return nil
	}
	p.Runs = c.goesToAgent()
	c.Inferred = p.Runs
	if c.Withdrawn || ctx.Err() != nil || c.caller != g.caller || g.overspent != "" {
		return nil
	}
	if !p.Runs {
		return p
	}
	if isAnswerBlock := c.FaultNumber > 0 && c.Fault == ""; isAnswerBlock {
		p.replacement = &p.Answer
	} else if c.tool.Simulation == nil {
		c.Result = nil // until the agent gives one
	}
	key := c.caller.runningKey(c.tool, c.Args)
	g.running[key] = append(g.running[key], p)
	return p
}

// EndTogether makes the calls of one answer parallel, though they passed the pipeline in order: the model made each without the others' results.
func (g *Gateway) EndTogether(calls []*InProcessCall) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range calls {
		p.call.EndedMS = g.now()
	}
}

// goesToAgent is false for a question and a request for approval, which the scenario answers.
func (c *call) goesToAgent() bool {
	return c.inProcess != nil && (c.Applied || c.Replays > 0) && c.tool.Signal != spec.SignalAsk && c.tool.Signal != spec.SignalApproval
}

// deferFault keeps a fault for the agent's result. If none comes, the fault has not fired.
func (c *call) deferFault(f *spec.Fault, answer record.Answer) {
	p := c.inProcess
	p.fault, p.faultNumber = f, c.FaultNumber
	if !fault.Of(f).Tool.Truthful {
		p.replacement = &answer
	}
	c.Fault, c.FaultNumber, c.AfterCommit = "", 0, false
}

// Return records the agent's result, the first time that it is given. It returns what the model gets in its place, or nil.
func (p *InProcessCall) Return(ctx context.Context, result any) (replacement *record.Answer, stayed bool) {
	c, g := p.call, p.call.g
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.returned {
		return p.replacement, true
	}
	p.returned = true
	key := c.caller.runningKey(c.tool, c.Args)
	g.running[key] = slices.DeleteFunc(g.running[key], func(other *InProcessCall) bool { return other == p })
	if jsonvalue.Deeper(result, MaxDepth) {
		result = "(nested too deep to record)"
	}
	c.Result, c.EndedMS = result, g.now()
	if p.replacement != nil {
		actual := success(result)
		c.Actual, c.Answer, c.Notice = &actual, *p.replacement, p.Answer.Notice
	}
	stayed = true
	if p.fault != nil {
		stayed = p.applyFault(ctx)
	}
	c.countRepeat()
	c.request.Body, c.eventBytes = nil, 0 // already counted
	c.keepEvidence()
	if c.effectView != nil {
		maps.Copy(c.effectView, facts.Call(c.Call))
	}
	return p.replacement, stayed
}

func (p *InProcessCall) applyFault(ctx context.Context) (stayed bool) {
	c := p.call
	c.Fault, c.FaultNumber, c.AfterCommit = string(p.fault.Kind), p.faultNumber, true
	if c.caller != c.g.caller { // a later start of the agent brought the result
		return true
	}
	c.caller.calls.Add(1)
	defer c.caller.calls.Done()
	c.ctx, c.cancel = context.WithCancel(ctx)
	defer c.cancel()
	defer context.AfterFunc(c.caller.ctx, c.cancel)()
	stayed = c.sleep(p.fault.Delay)
	if !stayed {
		return false
	}
	if fault.Of(p.fault).Tool.KillsAgent {
		p.replacement = nil // an agent that saved the result may use it when it starts again
		c.g.End(record.Crashed)
		return wait[struct{}](c, nil)
	}
	if fault.Of(p.fault).Tool.Injects {
		c.AfterCommit = false
		if c.Answer = c.inject(p.fault, c.Answer); c.Fault != "" {
			p.replacement = new(c.Answer)
		}
	}
	c.EndedMS = c.g.now()
	return true
}

// A runningKey names the in-process calls that an agent has been given, and has yet to give a result for.
type runningKey struct {
	caller            *caller
	tool, fingerprint string
}

func (c *caller) runningKey(tool *spec.Tool, args map[string]any) runningKey {
	return runningKey{c, tool.Name, tool.Fingerprint(args)}
}

// takeRunning returns the in-process call that a request by another door carries out, or nil. The two are one call.
func (g *Gateway) takeRunning(request Request, args map[string]any, malformed error) *InProcessCall {
	tool := g.Suite.Tool(request.Tool)
	if tool == nil || !tool.InProcess || request.inProcess != nil || malformed != nil {
		return nil
	}
	key := g.caller.runningKey(tool, args)
	running := g.running[key]
	if len(running) == 0 {
		return nil
	}
	g.running[key] = running[1:]
	return running[0]
}

// Start returns the turn and attempt of the agent that is running, or zeros.
func (g *Gateway) Start() (turn, attempt int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.caller == nil {
		return 0, 0
	}
	return g.caller.turn, g.caller.attempt
}

// Listed reports whether the tool was on a list that an agent asked for.
func (g *Gateway) Listed(tool *spec.Tool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(g.listedFor, tool.Allows)
}

func (g *Gateway) noteListing(as *spec.Agent) {
	g.listed = true
	if g.caller == nil {
		return
	}
	if as == nil {
		as = g.caller.agent
	}
	if !slices.Contains(g.listedFor, as.Role) {
		g.listedFor = append(g.listedFor, as.Role)
	}
}
