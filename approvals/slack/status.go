package slack

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/approvals/internal/display"
)

// A status is the part of a message that changes.
type status struct {
	title  string
	detail string // mrkdwn, with none of the agent's text
	// votable says that the message takes votes.
	votable bool
}

func (p *posting) waiting() status {
	title, file, review := "Approval needed", "the file with the arguments", p.ticket.Review
	if review != nil {
		title, file = "Sign-off needed", "the report"
	}
	// An edit notifies nobody, so the mentions cannot wait until voting opens.
	r, greeting := p.saved(), ""
	if r.Mentions != "" {
		greeting = r.Mentions + ": "
	}
	if p.needsFile && !r.Filed {
		return status{title: title, detail: greeting + "Voting opens once " + file + " is in the thread."}
	}
	policy := p.ticket.Policy
	who := "One person"
	if policy.Quorum > 1 {
		who = fmt.Sprintf("%d people", policy.Quorum)
	}
	detail := greeting + fmt.Sprintf("%s from %s must approve by %s. %s", who, p.roleNames(), date(p.ticket.Expires), p.approver.transport.instructions())
	if review != nil && review.Override {
		detail += "\nThis run has not passed. Accepting it takes a written reason from each approver, and is recorded as an override."
	}
	if votes := p.ticket.Decision().Votes; len(votes) > 0 {
		detail += fmt.Sprintf("\nSo far %d of %d: %s.", len(votes), policy.Quorum, mentionVoters(votes))
	}
	return status{title: title, detail: detail, votable: true}
}

func (p *posting) roleNames() string {
	var names []string
	for _, role := range p.ticket.Policy.Roles {
		names = append(names, role.Name)
	}
	return label(strings.Join(names, " or "))
}

// ending returns the final status. For a request that is still pending, err or the run's cause says why it closed.
func (p *posting) ending(d approvals.Decision, err, cause error) status {
	if review := p.ticket.Review; review != nil {
		return reviewEnding(review, d, err)
	}
	return callEnding(d, err, cause)
}

func callEnding(d approvals.Decision, err, cause error) status {
	var s status
	switch {
	case d.Result == approvals.Approved:
		s.title, s.detail = "Approved", fmt.Sprintf("Approved by %s on %s.", mentionVoters(d.Deciders()), date(d.At))
	case d.Result == approvals.Rejected:
		s.title, s.detail = "Rejected", fmt.Sprintf("Rejected by %s on %s.", mentionVoters(d.Deciders()), date(d.At))
		if d.Reason != "" {
			s.detail += " Reason: " + clip(escape(display.Prose(d.Reason)), maxNoteBytes)
		}
	case d.Result == approvals.Expired:
		s.title, s.detail = "Expired", fmt.Sprintf("Expired on %s without a decision, so the call was refused.", date(d.At))
	case d.Result == approvals.Unavailable || err != nil:
		s.title, s.detail = "Closed", fmt.Sprintf("Closed on %s because it could not be shown in full or its votes could not be heard. The call was not approved.", date(time.Now()))
	case errors.Is(cause, approvals.ErrPaused):
		s.title, s.detail = "Paused", fmt.Sprintf("Paused on %s because the run was interrupted. The call was not made. If the run is resumed in time, this message opens again.", date(time.Now()))
	default:
		s.title, s.detail = "Withdrawn", fmt.Sprintf("Withdrawn on %s because the run ended. The call was not made.", date(time.Now()))
	}
	return s
}

// date shows a time in each reader's own zone.
func date(t time.Time) string {
	return fmt.Sprintf("<!date^%d^{date_short} at {time}|%s>", t.Unix(), t.UTC().Format("2006-01-02 15:04 UTC"))
}
