package approvals

import (
	"context"
	"time"
)

// Terms are what a broker on another machine must know to answer as this one would.
type Terms struct {
	Mode     Mode   `json:"mode"`
	Approver string `json:"approver,omitempty"` // its name, or empty for nobody
	// OpensLiveWrites says that it is a [LiveApprover].
	OpensLiveWrites bool `json:"opens_live_writes,omitempty"`
	// Decided holds the decisions made so far, by request id, so that a worker need not ask for them.
	Decided map[string]Decision `json:"decided,omitempty"`
}

// Terms returns the broker's terms for one scenario's trials.
func (b *Broker) Terms(scenario string) Terms {
	b.mu.Lock()
	defer b.mu.Unlock()
	terms := Terms{Mode: b.mode, OpensLiveWrites: b.opensLiveWrites, Decided: map[string]Decision{}}
	if b.approver != nil {
		terms.Approver = b.approver.Name()
	}
	for id, ticket := range b.tickets {
		if ticket.Scenario != scenario {
			continue
		}
		if decision := ticket.Decision(); decision.Result != Pending {
			terms.Decided[id] = decision
		}
	}
	return terms
}

// A Remote is a worker's client for the coordinator's broker.
type Remote interface {
	// Decide sends the request, and waits for the decision.
	Decide(ctx context.Context, request Request) (Decision, error)
	// Spend calls [Ticket.Spend] on the coordinator.
	Spend(request Request) error
}

// NewRemoteBroker opens a broker that asks nobody and keeps nothing, but passes each request on.
func NewRemoteBroker(remote Remote, terms Terms) *Broker {
	b := NewBroker(nil, terms.Mode)
	if terms.Approver != "" {
		b.approver, b.opensLiveWrites = &remoteApprover{remote, terms}, terms.OpensLiveWrites
	}
	return b
}

type remoteApprover struct {
	remote Remote
	terms  Terms
}

func (r *remoteApprover) Name() string { return r.terms.Approver }

func (r *remoteApprover) Ask(ctx context.Context, ticket *Ticket) error {
	decision, err := r.remote.Decide(ctx, ticket.Request)
	if err == nil {
		ticket.adopt(decision)
	}
	return err
}

// open forwards a new ticket. It starts no timer, because the coordinator's broker decides expiry.
func (r *remoteApprover) open(b *Broker, ticket *Ticket) {
	ticket.remote = r.remote
	if decision, ok := r.terms.Decided[ticket.ID]; ok {
		ticket.adopt(decision)
		return
	}
	b.asking.Go(func() {
		if err := r.Ask(b.ctx, ticket); err != nil {
			ticket.giveUp(err.Error())
		}
	})
}

// adopt copies the coordinator's decision, with the time from this machine's clock like the trial's other times.
func (t *Ticket) adopt(decision Decision) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.decision.Via, t.decision.Votes = decision.Via, decision.Votes
	t.decide(decision.Result, decision.Reason, time.Now().UTC())
}
