package gateway

import (
	"context"
	"maps"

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
	before      *checkpoint // nil unless it was applied
	returned    bool
	fault       *spec.Fault // one that strikes after the commit
	faultNumber int
	replacement *record.Answer // of the agent's result
}

const inProcessDoor = "in_process"

// CallInProcess returns nil if the agent has gone, or is being ended. A call that is never given to [Gateway.Deliver] is taken back.
func (g *Gateway) CallInProcess(ctx context.Context, tool string, args []byte) *InProcessCall {
	p := &InProcessCall{}
	p.Answer = g.Call(ctx, Request{Door: inProcessDoor, Tool: tool, Body: args, inProcess: p}).Answer
	g.mu.Lock()
	defer g.mu.Unlock()
	c := p.call
	if c == nil || c.caller != g.caller {
		return nil
	}
	if c.Withdrawn || ctx.Err() != nil || g.overspent != "" {
		p.takeBack()
		return nil
	}
	p.Runs = c.goesToAgent()
	c.Inferred = p.Runs
	if !p.Runs {
		return p
	}
	if isAnswerBlock := c.FaultNumber > 0 && c.Fault == ""; isAnswerBlock {
		p.replacement = &p.Answer
	} else if c.tool.Simulation == nil {
		c.Result = nil // until the agent gives one
	}
	return p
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
	p.stopRunning()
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
	defer c.resume(ctx)()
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

// resume lets a call that has left the pipeline wait again, until done is called.
func (c *call) resume(ctx context.Context) (done func()) {
	c.caller.calls.Add(1)
	ctx, cancel := context.WithCancel(ctx)
	c.ctx, c.cancel = ctx, cancel
	stop := context.AfterFunc(c.caller.ctx, cancel)
	return func() {
		stop()
		cancel()
		c.caller.calls.Done()
	}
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
