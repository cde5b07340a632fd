package approvals

import (
	"cmp"
	"context"
	"errors"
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
	cancel  context.CancelCauseFunc
	asking  sync.WaitGroup
	mu      sync.Mutex
	tickets map[string]*Ticket
	journal Journal
}

// NewDesk opens a desk. With a nil approver, nobody can be asked.
func NewDesk(approver Approver, mode Mode) *Desk {
	ctx, cancel := context.WithCancelCause(context.Background())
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
	expires := time.Now().Add(request.Policy.Timeout).UTC()
	if request.Live && (d.approver == nil || d.approver.Name() != "slack") {
		return d.unasked(request, "only a decision from Slack opens a write to a real system; run with Slack, or set sandbox = true if it is not real")
	} else if d.approver == nil {
		return d.unasked(request, "it is not scripted and there is nobody to ask; add an approval block to the scenario, or run with Slack or a terminal")
	}
	ticket := d.newTicket(request, d.approver.Name(), expires)
	d.tickets[request.ID] = ticket
	if b, ok := d.approver.(*branch); ok {
		b.open(d, ticket)
	} else if err := ticket.write(Entry{Opened: &Opening{request, request.Policy.Name, request.Policy.Quorum, d.approver.Name(), expires}}); err != nil {
		ticket.giveUp(err.Error())
	} else {
		d.present(ticket)
	}
	return ticket
}

func (d *Desk) unasked(request Request, why string) *Ticket {
	ticket := d.newTicket(request, "", time.Now())
	ticket.giveUp(why)
	return ticket
}

func (d *Desk) newTicket(request Request, via string, expires time.Time) *Ticket {
	return &Ticket{Request: request, Expires: expires, journal: d.journal, done: make(chan struct{}), decision: Decision{Result: Pending, Via: via}}
}

func (d *Desk) present(ticket *Ticket) {
	if !time.Now().Before(ticket.Expires) {
		ticket.SetTrouble(errors.New("the run was not running"))
		ticket.expire()
	}
	d.asking.Go(func() {
		expiry := time.AfterFunc(time.Until(ticket.Expires), ticket.expire)
		defer expiry.Stop()
		err := d.approver.Ask(d.ctx, ticket)
		ticket.giveUp(cmp.Or(err, errors.New("the run ended first")).Error())
		if err == nil && ticket.Decision().Result != Unavailable {
			_ = ticket.write(Entry{Shown: true}) // without it, a resumed run only shows the decision again
		}
	})
}

// Close withdraws the open requests, and waits until the approver has shown every ending.
func (d *Desk) Close() {
	d.cancel(nil)
	d.asking.Wait()
}

// Pause is Close for a run that was interrupted: its open requests are shown as paused, not withdrawn.
func (d *Desk) Pause() {
	d.cancel(ErrPaused)
	d.asking.Wait()
}
