package gateway

import (
	"context"
	"maps"
	"slices"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// takeRunning returns the in-process call that a request by another door carries out, or nil. The two are
// one call if the request has every argument that the model gave. Of several, it is the one that gave the most.
func (g *Gateway) takeRunning(request Request, args map[string]any, malformed error) (found *InProcessCall) {
	tool := g.Suite.Tool(request.Tool)
	if tool == nil || !tool.InProcess || request.inProcess != nil || malformed != nil {
		return nil
	}
	fewest := len(args) + 1
	for _, p := range g.caller.running {
		if p.call.tool != tool {
			continue
		}
		missing := lacking(args, p.call.Args)
		delete(missing, tool.IdempotencyKey)
		if added := len(lacking(p.call.Args, args)); len(missing) == 0 && added < fewest {
			found, fewest = p, added
		}
		if fewest == 0 {
			break
		}
	}
	if found != nil {
		found.stopRunning()
	}
	return found
}

func (p *InProcessCall) stopRunning() {
	caller := p.call.caller
	caller.running = slices.DeleteFunc(caller.running, func(other *InProcessCall) bool { return other == p })
}

// lacking returns the arguments of others that args does not have, or has with another value.
func lacking(args, others map[string]any) map[string]any {
	lacked := maps.Clone(others)
	maps.DeleteFunc(lacked, func(name string, value any) bool {
		return value == nil || args[name] != nil && spec.ValueKey(args[name]) == spec.ValueKey(value)
	})
	return lacked
}

func joined(args, added map[string]any) map[string]any {
	all := maps.Clone(args)
	maps.Copy(all, added)
	return all
}

// carryOut answers the request that the agent's function makes for its model's call.
// What the function adds becomes part of the call, and must pass the schema and the policies too.
func (p *InProcessCall) carryOut(ctx context.Context, request Request, args map[string]any) Reply {
	c, g := p.call, p.call.g
	c.noteMarker(request)
	added := lacking(c.Args, args)
	if len(added) == 0 {
		return Reply{Answer: p.Answer}
	}
	c.noteLeaks(g.Redactor.Leaks(added))
	defer c.resume(ctx)()
	p.addArguments(added)
	g.evidence += len(request.Body)

	refusal, ok := c.checkSchema(nil)
	if ok {
		refusal, ok = c.authorize()
	}
	switch {
	case !ok:
		p.undoEffect("was refused with the arguments that its function added")
		p.answerAgain(refusal)
	case !c.Applied || c.keyUse() != nil && c.keyUse() != p.before.key:
		p.undoEffect("repeated a key that its function added")
		p.answerAgain(c.perform(performOptions{}))
	default:
		c.spendGrants()
		c.takeKey(&keyUse{call: c.Number, result: p.Answer.Result, effect: c.placeInEffects()})
	}
	c.finish()
	if c.effectView != nil {
		maps.Copy(c.effectView, facts.Call(c.Call))
	}
	return Reply{Answer: p.Answer}
}

// addArguments leaves the call as it was just before it took effect, but for the new arguments. An approval that it had stands.
func (p *InProcessCall) addArguments(added map[string]any) {
	c, g := p.call, p.call.g
	if c.Applied {
		p.releaseKeyAndGrants()
	}
	c.modelFingerprint = c.tool.Fingerprint(c.Args)
	c.Args = joined(c.Args, added)
	for _, grant := range c.asked {
		g.standing[c.question(g.Suite.Policy(grant.Policy))] = grant
	}
	delete(added, c.tool.IdempotencyKey)
	g.added[toolArgs{c.Tool, c.modelFingerprint}] = added
}

// answerAgain replaces the answer that the call got for the model's arguments alone.
func (p *InProcessCall) answerAgain(answer record.Answer) {
	c := p.call
	answer.Notice = p.Answer.Notice
	p.Answer, c.Answer, c.Inferred = answer, answer, c.goesToAgent()
	if !c.Inferred {
		p.releaseFault()
		p.returned = true // the record keeps the refusal, whatever the function makes of it
	}
}

type toolArgs struct{ tool, fingerprint string }

// withAdded completes a try that never reached the function with what the function added
// to the same call at another time. Checks would otherwise take them for two different writes.
func (g *Gateway) withAdded(c record.Call) record.Call {
	if c.Door != inProcessDoor || c.Inferred || len(g.added) == 0 {
		return c
	}
	c.Args = joined(c.Args, g.added[toolArgs{c.Tool, g.Suite.Tool(c.Tool).Fingerprint(c.Args)}])
	return c
}
