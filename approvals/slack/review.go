package slack

import (
	"fmt"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/approvals/internal/display"
)

// A review's sections share maxArgsBytes. These limit one of their lines, and all the reasons of an override.
const (
	maxLineBytes    = 400
	maxReasonsBytes = 1500
)

func (p *posting) reviewBlocks() []slackgo.Block {
	review := p.ticket.Review
	return []slackgo.Block{
		slackgo.NewSectionBlock(nil, []*slackgo.TextBlockObject{
			plain("Verdict: " + label(strings.ToUpper(review.Verdict))),
			plain("Report: " + label(p.file().Name) + ", in the thread"),
		}, nil),
		p.marked(append(quoteSections(review.Sections), quote("Digest of the evidence", review.Digest)...)),
	}
}

func quoteSections(sections []approvals.Section) (elements []slackgo.RichTextElement) {
	for _, section := range sections {
		elements = append(elements, quote(section.Heading, firstLines(section.Lines, maxArgsBytes/len(sections)))...)
	}
	return elements
}

// firstLines shows the lines that fit, and counts the rest.
func firstLines(lines []string, room int) string {
	var shown []string
	for i, line := range lines {
		line = clip(escapeMarkup([]string{display.Prose(line)}), maxLineBytes)
		room -= size(line + "\n")
		if room < 0 {
			shown = append(shown, fmt.Sprintf("… and %d more in the report", len(lines)-i))
			break
		}
		shown = append(shown, line)
	}
	return strings.Join(shown, "\n")
}

func (p *posting) reviewForm(approve bool) form {
	const hint = "It goes in the sign-off and the report."
	run := fmt.Sprintf("run %s of %s", label(p.approver.config.RunID), label(p.ticket.Suite))
	if approve {
		subject := fmt.Sprintf("Accept %s, whose verdict is %s? This is recorded as an override.", run, label(p.ticket.Review.Verdict))
		return form{approveAction, "Override the gate", subject, hint, "Accept"}
	}
	return form{rejectAction, "Reject this run", "Reject " + run + "?", hint, "Reject"}
}

func reviewEnding(review *approvals.Review, d approvals.Decision, err error) status {
	s := callEnding(d, err, nil)
	switch {
	case d.Result == approvals.Approved && review.Override:
		var reasons string
		for _, vote := range d.Votes {
			reasons += "\nReason: " + clip(escape(display.Prose(vote.Reason)), maxNoteBytes)
		}
		s.title, s.detail = "Signed off as an override", s.detail+" The run has not passed."+clip(reasons, maxReasonsBytes)
	case d.Result == approvals.Approved:
		s.title = "Signed off"
	case d.Result == approvals.Rejected:
	case d.Result == approvals.Expired:
		s.detail = fmt.Sprintf("Expired on %s without a decision.", date(d.At))
	case d.Result == approvals.Unavailable || err != nil:
		s.detail = fmt.Sprintf("Closed on %s without a decision, because it could not be shown in full or its votes could not be heard.", date(time.Now()))
	default:
		s.title, s.detail = "Paused", fmt.Sprintf("Paused on %s because the review was interrupted. If it is started again in time, this message opens again.", date(time.Now()))
	}
	return s
}
