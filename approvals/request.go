// Package approvals gets decisions from people. A [Broker] turns each [Request]
// into a [Ticket], which an [Approver] shows and collects votes for. Quorum,
// rejection and expiry are decided here, the same way for every approver.
package approvals

import (
	"context"
	"errors"
	"time"

	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// A Request is a question for a person. Secrets are already redacted from it,
// but the rest of what the agent wrote is untrusted text.
type Request struct {
	// ID names the question within its run: requests with one ID are asked once.
	ID       string         `json:"id"`
	Suite    string         `json:"suite"`
	Scenario string         `json:"scenario"` // its id
	Agent    string         `json:"agent"`
	Tool     string         `json:"tool"`
	Args     map[string]any `json:"args"`
	// Real says that the tool reaches a real system, not the simulation.
	Real bool `json:"real,omitempty"`
	// Live says that approval allows one write to a real system. Only a [LiveApprover] may decide it.
	Live   bool         `json:"live,omitempty"`
	Policy *spec.Policy `json:"-"`
	// Values are the parts of the policy's condition that made it match.
	Values []condition.Value `json:"values,omitempty"`
	// Recent describes the calls and words just before this call, oldest first.
	Recent []string `json:"recent,omitempty"`
	// UserSaid is the user's latest message as a JSON string, in a conversation.
	UserSaid string `json:"user_said,omitempty"`
	// Review is set if the question is about a whole run, not a call. Only Slack shows one.
	Review *Review `json:"review,omitempty"`
}

// A Result is how a request ended.
type Result string

// The results.
const (
	Pending  Result = "pending"
	Approved Result = "approved"
	Rejected Result = "rejected"
	Expired  Result = "expired"
	// Unavailable means that nobody could be asked.
	Unavailable Result = "unavailable"
)

// A Vote is one person's approval or rejection.
type Vote struct {
	Voter   string    `json:"voter"` // an id that is the same for the same person
	Name    string    `json:"name,omitempty"`
	Approve bool      `json:"approve"`
	Reason  string    `json:"reason,omitempty"`
	At      time.Time `json:"at"`
}

// A Decision is the state of a request.
type Decision struct {
	Result Result    `json:"result"`
	Reason string    `json:"reason,omitempty"`
	Via    string    `json:"via,omitempty"` // the approver's name
	Votes  []Vote    `json:"votes,omitempty"`
	At     time.Time `json:"at,omitzero"`
}

// Deciders returns the votes that made the decision: all for an approval, the one for a rejection.
func (d Decision) Deciders() []Vote {
	switch {
	case d.Result == Approved:
		return d.Votes
	case d.Result == Rejected && len(d.Votes) > 0:
		return d.Votes[len(d.Votes)-1:]
	}
	return nil
}

// ErrPaused is the cause of an approver's context when the run was interrupted, and may be resumed.
var ErrPaused = errors.New("the run was interrupted")

// An Approver shows requests to people and collects their votes.
type Approver interface {
	// Name is "terminal", "slack" or the like.
	Name() string
	// Ask shows the ticket and casts the votes of those who may decide it. It
	// returns once the ticket is done, or ctx ends because the run does, and it
	// has shown that too. An error leaves an undecided ticket unavailable.
	// Ask is called for many tickets at once. In a resumed run it is called
	// again for each ticket with a receipt, even one that is already decided.
	Ask(ctx context.Context, ticket *Ticket) error
}

// A LiveApprover can identify its voters, and so may allow a write to a live system.
type LiveApprover interface {
	Approver
	OpensLiveWrites()
}
