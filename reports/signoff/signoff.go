// Package signoff signs the votes on a run, counts them, and checks a recorded sign-off against its votes.
package signoff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
)

// The decisions of a sign-off.
const (
	Approved = string(approvals.Approved)
	Rejected = string(approvals.Rejected)
	Expired  = string(approvals.Expired)
	// Pending says that keys have voted, and are short of the quorum.
	Pending = string(approvals.Pending)
)

// A Run is what people vote on, and who may.
type Run struct {
	Digest  string // of the evidence
	Verdict record.Verdict
	Gate    *record.Gate // nil if the suite has none
}

func (r Run) roles() []record.Role {
	if r.Gate == nil {
		return nil
	}
	return r.Gate.Roles
}

// Count returns the sign-off that valid votes come to. Any rejection decides.
func (r Run) Count(votes []record.Vote) *record.SignOff {
	s := &record.SignOff{Digest: r.Digest, Decision: Pending, Votes: votes}
	switch {
	case slices.ContainsFunc(votes, func(v record.Vote) bool { return !v.Approve }):
		s.Decision = Rejected
	// A key and a Slack account may be one person's, so the two never add up.
	case max(Approvers(votes, true), Approvers(votes, false)) >= max(r.Gate.Quorum, 1):
		s.Decision, s.Override = Approved, r.Verdict != record.Passed
	}
	for _, vote := range votes {
		if vote.At.After(s.At) {
			s.At = vote.At
		}
	}
	return s
}

// Approvers counts the distinct voters who approve, by key or else in Slack.
func Approvers(votes []record.Vote, byKey bool) int {
	voters := map[string]bool{}
	for _, vote := range votes {
		if vote.Approve && vote.Signed() == byKey {
			voters[vote.Voter] = true
		}
	}
	return len(voters)
}

// Add returns the votes with a signed one, which replaces an earlier vote of its key.
// The order in which votes are added makes no difference to the decision.
func Add(votes []record.Vote, vote record.Vote) []record.Vote {
	votes = slices.Clone(votes)
	i := slices.IndexFunc(votes, func(v record.Vote) bool { return v.Voter == vote.Voter })
	switch {
	case i < 0:
		return append(votes, vote)
	case vote.At.After(votes[i].At), vote.At.Equal(votes[i].At) && !vote.Approve:
		votes[i] = vote
	}
	return votes
}

// Check says what is wrong with a sign-off, if it is not what its votes come to. Nil has nothing wrong.
func (r Run) Check(s *record.SignOff) error {
	if s == nil || len(r.roles()) == 0 && !slices.ContainsFunc(s.Votes, record.Vote.Signed) {
		return nil // no votes are called for
	}
	if s.Digest != r.Digest {
		return errors.New("it is for other evidence")
	}
	for _, vote := range s.Votes {
		if err := r.checkVote(vote); err != nil {
			return fmt.Errorf("the vote of %.60q %w", cmp.Or(vote.Name, vote.Voter), err)
		}
	}
	switch counted := r.Count(s.Votes); {
	case counted.Decision != s.Decision && (counted.Decision != Pending || s.Decision != Expired):
		return fmt.Errorf("it says %.20q, but with a quorum of %d its votes come to %q", s.Decision, r.Gate.Quorum, counted.Decision)
	case counted.Override != s.Override:
		return fmt.Errorf("it has override = %t, but the verdict is %s and the decision is %s", s.Override, r.Verdict, counted.Decision)
	}
	return nil
}

func (r Run) checkVote(vote record.Vote) error {
	switch {
	case vote.Approve && r.Verdict != record.Passed && !approvals.IsReason(vote.Reason):
		return errors.New("accepts a run that has not passed, and gives no reason")
	case vote.Signed():
		return r.checkSignature(vote)
	case !slices.ContainsFunc(r.roles(), func(role record.Role) bool {
		return slices.Contains(role.SlackUsers, vote.Voter) || len(role.SlackEmails)+len(role.SlackGroups) > 0
	}):
		return errors.New("is not signed, and no role of the gate has that voter in Slack")
	}
	return nil
}
