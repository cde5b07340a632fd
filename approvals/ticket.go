package approvals

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// A Ticket tracks one request: its votes, its expiry and its decision.
type Ticket struct {
	Request
	Expires time.Time

	journal  Journal
	remote   Remote // set only on a worker
	done     chan struct{}
	mu       sync.Mutex
	decision Decision
	trouble  error
	receipt  json.RawMessage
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
// A vote is on disk before it counts; if it cannot be, the ticket is Unavailable.
func (t *Ticket) Cast(vote Vote) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	vote.At = time.Now().UTC()
	if t.decision.Result != Pending || !vote.At.Before(t.Expires) || t.LacksReason(vote) {
		return false
	}
	if vote.Approve && slices.ContainsFunc(t.decision.Votes, func(v Vote) bool { return v.Voter == vote.Voter }) {
		return false
	}
	if err := t.write(Entry{Vote: &vote}); err != nil {
		t.decide(Unavailable, err.Error(), vote.At)
		return false
	}
	t.count(vote)
	return true
}

func (t *Ticket) count(vote Vote) {
	t.decision.Votes = append(t.decision.Votes, vote)
	switch {
	case !vote.Approve:
		t.decide(Rejected, vote.Reason, vote.At)
	case len(t.decision.Votes) >= t.Policy.Quorum:
		t.decide(Approved, "", vote.At)
	}
}

// SaveReceipt keeps what an approver needs to find its message again after a
// crash. It returns once that is on disk. Each receipt replaces the last.
func (t *Ticket) SaveReceipt(receipt any) error {
	data, err := json.Marshal(receipt)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.receipt = data
	return t.write(Entry{Receipt: data})
}

// Receipt reads the latest receipt into receipt, and reports whether there is one.
func (t *Ticket) Receipt(receipt any) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.receipt != nil && jsonvalue.Unmarshal(t.receipt, receipt) == nil
}

// SetTrouble records why votes cannot be received just now; nil clears it.
// A ticket that times out meanwhile is Unavailable, not Expired: a scenario may
// expect that nobody answers, and an outage must not satisfy it.
func (t *Ticket) SetTrouble(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trouble = err
}

func (t *Ticket) expire() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.decision.Result != Pending {
		return
	}
	now := time.Now().UTC()
	if t.trouble != nil {
		t.decide(Unavailable, fmt.Sprintf("its %s ran out while votes could not be heard: %v", t.Policy.Timeout, t.trouble), now)
	} else if err := t.write(Entry{Expired: now}); err != nil {
		t.decide(Unavailable, err.Error(), now)
	} else {
		t.decide(Expired, t.expiryReason(), now)
	}
}

func (t *Ticket) expiryReason() string {
	return fmt.Sprintf("nobody decided within %s", t.Policy.Timeout)
}

// giveUp makes an undecided ticket Unavailable. That is not journaled, so a resumed run asks again.
func (t *Ticket) giveUp(reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.decide(Unavailable, reason, time.Now().UTC())
}

func (t *Ticket) decide(result Result, reason string, at time.Time) {
	if t.decision.Result == Pending {
		t.decision.Result, t.decision.Reason, t.decision.At = result, reason, at
		close(t.done)
	}
}
