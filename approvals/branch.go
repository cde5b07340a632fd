package approvals

import (
	"context"
	"time"
)

// Terms are what a desk on another machine must know to answer as this one would.
type Terms struct {
	Mode     Mode   `json:"mode"`
	Approver string `json:"approver,omitempty"` // its name, or empty for nobody
	// Decided holds the decisions that are in, by request, so that no call waits to hear of one.
	Decided map[string]Decision `json:"decided,omitempty"`
}

// Terms returns the desk's terms for one scenario's trials.
func (d *Desk) Terms(scenario string) Terms {
	d.mu.Lock()
	defer d.mu.Unlock()
	terms := Terms{Mode: d.mode, Decided: map[string]Decision{}}
	if d.approver != nil {
		terms.Approver = d.approver.Name()
	}
	for id, ticket := range d.tickets {
		if ticket.Scenario != scenario {
			continue
		}
		if decision := ticket.Decision(); decision.Result != Pending {
			terms.Decided[id] = decision
		}
	}
	return terms
}

// A Head is the way from a branch to the run's own desk.
type Head interface {
	// Decide asks there, and waits for the decision.
	Decide(ctx context.Context, request Request) (Decision, error)
	// Spend returns once the ticket is spent there.
	Spend(request Request) error
}

// NewBranch opens a desk that asks nobody and keeps nothing, but passes each request on.
func NewBranch(head Head, terms Terms) *Desk {
	d := NewDesk(nil, terms.Mode)
	if terms.Approver != "" {
		d.approver = &branch{head, terms}
	}
	return d
}

type branch struct {
	head  Head
	terms Terms
}

func (b *branch) Name() string { return b.terms.Approver }

func (b *branch) Ask(ctx context.Context, ticket *Ticket) error {
	decision, err := b.head.Decide(ctx, ticket.Request)
	if err == nil {
		ticket.adopt(decision)
	}
	return err
}

// open takes a new ticket. It never expires here: that too is the head's to say.
func (b *branch) open(d *Desk, ticket *Ticket) {
	ticket.head = b.head
	if decision, ok := b.terms.Decided[ticket.ID]; ok {
		ticket.adopt(decision)
		return
	}
	d.asking.Go(func() {
		if err := b.Ask(d.ctx, ticket); err != nil {
			ticket.giveUp(err.Error())
		}
	})
}

// adopt dates the decision by this machine's clock, which the trial's other times come from.
func (t *Ticket) adopt(decision Decision) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.decision.Via, t.decision.Votes = decision.Via, decision.Votes
	t.decide(decision.Result, decision.Reason, time.Now().UTC())
}
