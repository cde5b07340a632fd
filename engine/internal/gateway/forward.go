package gateway

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// forward sends a call that has just been authorized to its real tool.
func (c *call) forward() record.Answer {
	for _, grant := range c.spending {
		if grant.ticket != nil && grant.ticket.Live {
			if err := grant.ticket.Spend(); err != nil {
				return c.harnessError(err)
			}
		}
	}
	outcome, err := c.send()
	if err != nil {
		return c.harnessError(fmt.Errorf("%s could not be called: %w", c.Tool, err))
	}
	switch unreadable := c.receive(&outcome); {
	case (unreadable || outcome.Unknown()) && c.tool.Writes():
		c.Uncertain = true
		c.account(&keyUse{uncertain: true})
	case unreadable || outcome.Unknown():
	case outcome.OK() && !outcome.Refused:
		c.succeed(outcome)
	default:
		c.RefusedBy = record.ByTool
	}
	return outcome.Answer
}

// receive marks a success that holds a refusal, and reports whether refused_when could not tell.
func (c *call) receive(outcome *backend.Outcome) (unreadable bool) {
	outcome.Result = jsonvalue.Unpack(outcome.Result) // a recorded trial's may be packed
	if jsonvalue.Deeper(outcome.Result, MaxDepth) {
		message := fmt.Sprintf("The tool's answer is nested deeper than the limit of %d levels.", MaxDepth)
		*outcome = backend.Outcome{Answer: record.Answer{Status: http.StatusBadGateway, Code: "invalid_result", Message: message}}
	}
	c.Real, c.reached, c.native = true, true, outcome.Native
	if outcome.RealStatus == 0 { // a recording need not have it
		outcome.RealStatus = outcome.Status
	}
	var err error
	if outcome.Answer, err = facts.MarkRefusal(c.g.Suite, c.tool, outcome.Answer); err != nil {
		c.addProblem(err)
	}
	return err != nil
}

func (c *call) succeed(outcome backend.Outcome) {
	c.Applied, c.Committed, c.Result = true, c.tool.Writes(), outcome.Result
	c.account(&keyUse{result: outcome.Result, native: outcome.Native, sent: true})
	if c.tool.Output != nil {
		if err := c.tool.Output.Validate(outcome.Result); err != nil {
			c.addProblem(fmt.Errorf("the real result of %s breaks its output_schema: %w", c.Tool, err))
		}
	}
}

// forwardRepeat sends a committed key again, so that a sandbox shows whether it honours keys.
func (c *call) forwardRepeat(first *keyUse) record.Answer {
	outcome, err := c.send()
	if err != nil && c.g.Replaying { // the recorded agent did not repeat the key
		return c.repeat(first)
	} else if err != nil {
		return c.harnessError(fmt.Errorf("%s could not be called: %w", c.Tool, err))
	}
	if unreadable := c.receive(&outcome); !unreadable && outcome.OK() && !outcome.Refused && isSecondWrite(c.Args, jsonvalue.Unpack(first.result), outcome.Result) {
		c.succeed(outcome)
	} else {
		c.Replays = first.call
	}
	return outcome.Answer
}

// send releases the gateway's lock meanwhile. Reads go on during a write, but other writes and approvals wait for it.
func (c *call) send() (backend.Outcome, error) {
	if c.tool.Writes() || len(c.spending) > 0 {
		c.g.writing = make(chan struct{})
		defer func() {
			close(c.g.writing)
			c.g.writing = nil
		}()
	}
	request := c.request
	if c.Fault != "" { // progress would give away that a faulted call went through
		request.Relay = nil
	}
	c.g.mu.Unlock()
	defer c.g.mu.Lock()
	return c.g.Upstreams.Call(request)
}

// earlierRead returns the same read from before the latest write, which is all that is known of a real system's past.
func (c *call) earlierRead() *record.Call {
	written := false
	for _, earlier := range slices.Backward(c.g.calls) {
		if written && earlier.Tool == c.Tool && earlier.Applied && earlier.Fault == "" && c.tool.Fingerprint(earlier.Args) == c.tool.Fingerprint(c.Args) {
			return earlier
		}
		written = written || earlier.Committed
	}
	return nil
}
