package history

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// An Approval is a request that waits for a person.
type Approval struct {
	Folder   string `json:"folder"`
	Scenario string `json:"scenario"`
	Tool     string `json:"tool"`
	// Args is JSON text, which may have been cut short.
	Args    string    `json:"args"`
	Policy  string    `json:"policy"`
	Via     string    `json:"via"`
	Expires time.Time `json:"expires"`
	// Live says that approval allows a write to a real system.
	Live bool `json:"live,omitempty"`
	// ApprovedBy are those who have approved so far.
	ApprovedBy []string `json:"approved_by,omitempty"`
}

func undecided(dir string) ([]Approval, error) {
	type ticket struct {
		Approval
		quorum int
		closed bool
	}
	var tickets []*ticket
	byID := map[string]*ticket{}
	for entry, err := range record.ReadLog[approvals.Entry](filepath.Join(dir, record.ApprovalsFile)) {
		if err != nil {
			return nil, err
		}
		switch t := byID[entry.Ticket]; {
		case entry.Opened != nil:
			if t != nil {
				t.closed = true // a resumed run asked afresh
			}
			o := entry.Opened
			byID[entry.Ticket] = &ticket{quorum: o.Quorum, Approval: Approval{
				Scenario: o.Scenario, Tool: o.Tool, Args: clip(prose.JSON(o.Args)), Policy: o.Policy, Via: o.Via, Expires: o.Expires, Live: o.Live,
			}}
			tickets = append(tickets, byID[entry.Ticket])
		case t == nil:
		case entry.Vote != nil && entry.Vote.Approve:
			t.ApprovedBy = append(t.ApprovedBy, cmp.Or(entry.Vote.Name, entry.Vote.Voter))
		case entry.Vote != nil, !entry.Expired.IsZero(), entry.Spent, entry.Shown:
			t.closed = true
		}
	}
	var waiting []Approval
	for _, t := range tickets {
		if !t.closed && len(t.ApprovedBy) < t.quorum {
			waiting = append(waiting, t.Approval)
		}
	}
	return waiting, nil
}

func (h *History) addWaiting(folder string, waiting []Approval, now time.Time) {
	for _, a := range slices.DeleteFunc(waiting, func(a Approval) bool { return !now.Before(a.Expires) }) {
		a.Folder = folder
		h.Waiting = append(h.Waiting, a)
	}
}
