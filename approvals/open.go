package approvals

import "slices"

// Open returns the tickets that wait for people, the first to expire first.
func (b *Broker) Open() []*Ticket {
	b.mu.Lock()
	defer b.mu.Unlock()
	var open []*Ticket
	for _, ticket := range b.tickets {
		if ticket.Decision().Result == Pending {
			open = append(open, ticket)
		}
	}
	slices.SortFunc(open, func(a, b *Ticket) int { return a.Expires.Compare(b.Expires) })
	return open
}
