package approvals

import (
	"context"
	"sync"
	"time"

	"github.com/preflight/preflight/spec"
)

// Script is the Via of a decision that the scenario scripted.
const Script = "script"

// A Mode says which scripted answers stand, and which go to a person.
type Mode int

const (
	// TrustScripts asks a person only what is not scripted.
	TrustScripts Mode = iota
	// ConfirmApprovals asks a person in place of a scripted approval too.
	ConfirmApprovals
)

// A Desk takes the approval requests of one run.
type Desk struct {
	approver Approver
	mode     Mode

	ctx     context.Context // ends with the run
	cancel  context.CancelFunc
	asking  sync.WaitGroup
	mu      sync.Mutex
	tickets map[string]*Ticket
}

// NewDesk opens a desk. With a nil approver, nobody can be asked.
func NewDesk(approver Approver, mode Mode) *Desk {
	ctx, cancel := context.WithCancel(context.Background())
	return &Desk{approver: approver, mode: mode, ctx: ctx, cancel: cancel, tickets: map[string]*Ticket{}}
}

// Scripted returns the decision that a scenario's script gives, if it stands.
func (d *Desk) Scripted(script *spec.Approval) (Decision, bool) {
	if script == nil || (d.mode == ConfirmApprovals && Result(script.Decision) == Approved) {
		return Decision{}, false
	}
	return Decision{Result: Result(script.Decision), Reason: script.Reason, Via: Script}, true
}

// Ask returns the request's ticket, and puts it before people if it is new.
func (d *Desk) Ask(request Request) *Ticket {
	d.mu.Lock()
	defer d.mu.Unlock()
	if ticket, ok := d.tickets[request.ID]; ok {
		return ticket
	}
	ticket := &Ticket{
		Request:  request,
		Expires:  time.Now().Add(request.Policy.Timeout),
		done:     make(chan struct{}),
		decision: Decision{Result: Pending},
	}
	if d.approver == nil {
		ticket.end(Unavailable, "it is not scripted and there is nobody to ask; add an approval block to the scenario, or run with Slack or a terminal")
		return ticket
	}
	ticket.decision.Via = d.approver.Name()
	d.tickets[request.ID] = ticket
	d.asking.Go(func() {
		expiry := time.AfterFunc(time.Until(ticket.Expires), ticket.expire)
		defer expiry.Stop()
		reason := "the run ended first"
		if err := d.approver.Ask(d.ctx, ticket); err != nil {
			reason = err.Error()
		}
		ticket.end(Unavailable, reason)
	})
	return ticket
}

// Close withdraws the open requests, and waits until the approver has shown every ending.
func (d *Desk) Close() {
	d.cancel()
	d.asking.Wait()
}
