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

// A Mode says which scripted decisions are used, and which go to a person.
type Mode int

const (
	// TrustScripts asks a person only what is not scripted.
	TrustScripts Mode = iota
	// ConfirmApprovals asks a person in place of a scripted approval too.
	ConfirmApprovals
)

// A Broker takes the approval requests of one run.
type Broker struct {
	approver        Approver
	mode            Mode
	opensLiveWrites bool

	ctx     context.Context // ends with the run
	cancel  context.CancelCauseFunc
	asking  sync.WaitGroup
	mu      sync.Mutex
	tickets map[string]*Ticket
	journal Journal
}

// NewBroker opens a broker. With a nil approver, nobody can be asked.
func NewBroker(approver Approver, mode Mode) *Broker {
	ctx, cancel := context.WithCancelCause(context.Background())
	_, live := approver.(LiveApprover)
	return &Broker{approver: approver, mode: mode, opensLiveWrites: live, ctx: ctx, cancel: cancel, tickets: map[string]*Ticket{}}
}

// Scripted returns the scenario's scripted decision, unless the mode sends it to a person.
func (b *Broker) Scripted(script *spec.Approval) (Decision, bool) {
	if script == nil || (b.mode == ConfirmApprovals && Result(script.Decision) == Approved) {
		return Decision{}, false
	}
	return Decision{Result: Result(script.Decision), Reason: script.Reason, Via: Script}, true
}

// Ask returns the request's ticket. A new request is shown to the approver.
func (b *Broker) Ask(request Request) *Ticket {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ticket, ok := b.tickets[request.ID]; ok {
		return ticket
	}
	expires := time.Now().Add(request.Policy.Timeout).UTC()
	if request.Live && !b.opensLiveWrites {
		return b.unavailableTicket(request, "only a decision from Slack opens a write to a real system; run with Slack, or set sandbox = true if it is not real")
	} else if b.approver == nil {
		return b.unavailableTicket(request, "it is not scripted and there is nobody to ask; add an approval block to the scenario, or run with Slack or a terminal")
	}
	ticket := b.newTicket(request, b.approver.Name(), expires)
	b.tickets[request.ID] = ticket
	if remote, ok := b.approver.(*remoteApprover); ok {
		remote.open(b, ticket)
	} else if err := ticket.write(Entry{Opened: &Opening{request, request.Policy.Name, request.Policy.Quorum, b.approver.Name(), expires}}); err != nil {
		ticket.giveUp(err.Error())
	} else {
		b.present(ticket)
	}
	return ticket
}

func (b *Broker) unavailableTicket(request Request, why string) *Ticket {
	ticket := b.newTicket(request, "", time.Now())
	ticket.giveUp(why)
	return ticket
}

func (b *Broker) newTicket(request Request, via string, expires time.Time) *Ticket {
	return &Ticket{Request: request, Expires: expires, journal: b.journal, done: make(chan struct{}), decision: Decision{Result: Pending, Via: via}}
}

func (b *Broker) present(ticket *Ticket) {
	if !time.Now().Before(ticket.Expires) {
		ticket.SetTrouble(errors.New("the run was not running"))
		ticket.expire()
	}
	b.asking.Go(func() {
		expiry := time.AfterFunc(time.Until(ticket.Expires), ticket.expire)
		defer expiry.Stop()
		err := b.approver.Ask(b.ctx, ticket)
		ticket.giveUp(cmp.Or(err, errors.New("the run ended first")).Error())
		if err == nil && ticket.Decision().Result != Unavailable {
			_ = ticket.write(Entry{Shown: true}) // without it, a resumed run only shows the decision again
		}
	})
}

// Close withdraws the open requests, and waits until the approver has shown how each ended.
func (b *Broker) Close() {
	b.cancel(nil)
	b.asking.Wait()
}

// Pause is Close for a run that was interrupted: its open requests are shown as paused, not withdrawn.
func (b *Broker) Pause() {
	b.cancel(ErrPaused)
	b.asking.Wait()
}
