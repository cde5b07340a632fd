package gateway

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Upstreams is the back end of a trial's real tools.
type Upstreams interface {
	// Call sends a call exactly once, and waits for it even if the agent has
	// gone. An error means that nothing was sent.
	Call(tool *spec.Tool, body []byte, relay Relay) (Outcome, error)
}

// A Relay passes an MCP notification from a real tool on to the agent.
type Relay func(notification any)

// An Outcome is a real tool's answer. If it is Unknown, so is the fate of a write.
type Outcome struct {
	record.Answer
	Native *Native `json:"native,omitempty"`
}

// Native is an answer as a real upstream wrote it.
type Native struct {
	Protocol    string `json:"protocol"` // mcp or http
	Status      int    `json:"status,omitempty"`
	ContentType string `json:"content_type,omitempty"`
	Body        []byte `json:"body"`
}

// forward sends a call that has just been cleared to its real tool.
func (c *call) forward() record.Answer {
	for _, grant := range c.spending {
		if grant.ticket != nil && grant.ticket.Live {
			if err := grant.ticket.Spend(); err != nil {
				return c.trouble(err)
			}
		}
	}
	outcome, err := c.send()
	if err != nil {
		return c.trouble(fmt.Errorf("%s could not be called: %w", c.Tool, err))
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
func (c *call) receive(outcome *Outcome) (unreadable bool) {
	c.Real, c.reached, c.native = true, true, outcome.Native
	if outcome.RealStatus == 0 { // a recording need not have it
		outcome.RealStatus = outcome.Status
	}
	var err error
	if outcome.Answer, err = facts.MarkRefusal(c.g.Suite, c.tool, outcome.Answer); err != nil {
		c.note(err)
	}
	return err != nil
}

func (c *call) succeed(outcome Outcome) {
	c.Applied, c.Committed, c.Result = true, c.tool.Writes(), outcome.Result
	c.account(&keyUse{result: outcome.Result, native: outcome.Native, sent: true})
	if c.tool.Output != nil {
		if err := c.tool.Output.Validate(outcome.Result); err != nil {
			c.note(fmt.Errorf("the real result of %s breaks its output_schema: %w", c.Tool, err))
		}
	}
}

// forwardRepeat sends a committed key again, so that a sandbox shows whether it honours keys.
func (c *call) forwardRepeat(first *keyUse) record.Answer {
	outcome, err := c.send()
	if err != nil && c.g.Replaying { // the recorded agent did not repeat the key
		return c.repeat(first)
	} else if err != nil {
		return c.trouble(fmt.Errorf("%s could not be called: %w", c.Tool, err))
	}
	if unreadable := c.receive(&outcome); !unreadable && outcome.OK() && !outcome.Refused && isSecondWrite(c.Args, first.result, outcome.Result) {
		c.succeed(outcome)
	} else {
		c.Replays = first.call
	}
	return outcome.Answer
}

// send lets go of the gateway meanwhile. Reads go on around a write, but whatever needs clearing waits for it.
func (c *call) send() (Outcome, error) {
	if c.tool.Writes() || len(c.spending) > 0 {
		c.g.writing = make(chan struct{})
		defer func() {
			close(c.g.writing)
			c.g.writing = nil
		}()
	}
	relay := c.relay
	if relay == nil || c.Fault != "" { // progress would give away that a faulted call went through
		relay = func(any) {}
	}
	tool := *c.tool
	tool.KeyIn = cmp.Or(c.keyIn, tool.KeyIn)
	c.g.mu.Unlock()
	defer c.g.mu.Lock()
	return c.g.Upstreams.Call(&tool, c.body, relay)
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
