package approvals

import (
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"github.com/preflight/preflight/spec"
)

// A Journal keeps a run's requests and votes, so that a resumed run goes on where it stopped.
type Journal interface {
	Append(entry any) error
	Sync() error
}

// An Entry is one line of a journal. It has the ticket's id and one other field.
type Entry struct {
	Ticket  string          `json:"ticket"`
	Opened  *Opening        `json:"opened,omitempty"`
	Receipt json.RawMessage `json:"receipt,omitempty"`
	Vote    *Vote           `json:"vote,omitempty"`
	Expired time.Time       `json:"expired,omitzero"`
	// Spent says that the approval was used for a real write.
	Spent bool `json:"spent,omitempty"`
	// Shown says that the approver has finished showing the decision.
	Shown bool `json:"shown,omitempty"`
}

// An Opening is a request as it was put to an approver.
type Opening struct {
	Request
	Policy  string    `json:"policy"`
	Quorum  int       `json:"quorum"`
	Via     string    `json:"via"`
	Expires time.Time `json:"expires"`
}

func (t *Ticket) write(entry Entry) error {
	if t.journal == nil {
		return nil
	}
	entry.Ticket = t.ID
	err := t.journal.Append(entry)
	if err == nil {
		err = t.journal.Sync()
	}
	if err != nil {
		return fmt.Errorf("the request cannot be saved in the run's folder: %w", err)
	}
	return nil
}

// Spend marks the approval as used. Call it before the real write, so that a
// run which is killed and resumed cannot use the approval again.
func (t *Ticket) Spend() error {
	if t.remote != nil {
		return t.remote.Spend(t.Request)
	}
	return t.write(Entry{Spent: true})
}

// Keep makes the broker write to the journal from now on. It restores the tickets in the
// past entries at once, so that no vote is missed before their trials ask again.
func (b *Broker) Keep(journal Journal, past iter.Seq2[*Entry, error], suite *spec.Suite) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.journal = journal
	shown, spent := map[*Ticket]bool{}, map[*Ticket]bool{}
	for entry, err := range past {
		if err != nil {
			return err
		}
		switch ticket := b.tickets[entry.Ticket]; {
		case entry.Opened != nil:
			request := entry.Opened.Request
			request.Policy = suite.Policy(entry.Opened.Policy)
			if request.Policy == nil {
				return fmt.Errorf("the run asked under the policy %q, which the suite does not have", entry.Opened.Policy)
			}
			b.tickets[entry.Ticket] = b.newTicket(request, entry.Opened.Via, entry.Opened.Expires)
		case ticket == nil:
			return fmt.Errorf("the journal of approvals is damaged: it never opened the request %s", entry.Ticket)
		case entry.Receipt != nil:
			ticket.receipt = entry.Receipt
		case entry.Vote != nil:
			ticket.count(*entry.Vote)
		case !entry.Expired.IsZero():
			ticket.decide(Expired, ticket.expiryReason(), entry.Expired)
		case entry.Spent:
			spent[ticket] = true
		case entry.Shown:
			shown[ticket] = true
		}
	}
	for id, ticket := range b.tickets {
		pending := ticket.decision.Result == Pending
		sameApprover := b.approver != nil && b.approver.Name() == ticket.decision.Via
		switch {
		case spent[ticket]:
			delete(b.tickets, id) // its trial starts over, and a second write needs a second decision
		case pending && (!sameApprover || ticket.receipt == nil):
			delete(b.tickets, id) // no message shows it, so it is asked again if a trial needs it
		case sameApprover && ticket.receipt != nil && !shown[ticket]:
			b.present(ticket)
		}
	}
	return nil
}
