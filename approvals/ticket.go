package approvals

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// A Ticket is a request on its way to a decision.
type Ticket struct {
	Request
	Expires time.Time

	done     chan struct{}
	mu       sync.Mutex
	decision Decision
	trouble  error
}

// Done is closed once the ticket is decided.
func (t *Ticket) Done() <-chan struct{} { return t.done }

// Decision returns the ticket's state, which is Pending until it is done.
func (t *Ticket) Decision() Decision {
	t.mu.Lock()
	defer t.mu.Unlock()
	decision := t.decision
	decision.Votes = slices.Clone(decision.Votes)
	return decision
}

// Cast counts the vote of someone who may decide, and reports whether it
// changed anything. A person approves once, and may still reject afterwards.
func (t *Ticket) Cast(vote Vote) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	vote.At = time.Now().UTC()
	if t.decision.Result != Pending || !vote.At.Before(t.Expires) {
		return false
	}
	if vote.Approve && slices.ContainsFunc(t.decision.Votes, func(v Vote) bool { return v.Voter == vote.Voter }) {
		return false
	}
	t.decision.Votes = append(t.decision.Votes, vote)
	switch {
	case !vote.Approve:
		t.decide(Rejected, vote.Reason)
	case len(t.decision.Votes) >= t.Policy.Quorum:
		t.decide(Approved, "")
	}
	return true
}

// SetTrouble says why votes cannot be heard just now, or with nil that they can.
// A ticket that runs out in trouble is Unavailable, not Expired: a scenario may
// expect silence, and an outage must not pass for it.
func (t *Ticket) SetTrouble(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trouble = err
}

func (t *Ticket) expire() {
	t.mu.Lock()
	trouble := t.trouble
	t.mu.Unlock()
	if trouble != nil {
		t.end(Unavailable, fmt.Sprintf("its %s ran out while votes could not be heard: %v", t.Policy.Timeout, trouble))
		return
	}
	t.end(Expired, fmt.Sprintf("nobody decided within %s", t.Policy.Timeout))
}

// end decides the ticket without a vote, unless it is decided already.
func (t *Ticket) end(result Result, reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.decision.Result == Pending {
		t.decide(result, reason)
	}
}

func (t *Ticket) decide(result Result, reason string) {
	t.decision.Result, t.decision.Reason, t.decision.At = result, reason, time.Now().UTC()
	close(t.done)
}
