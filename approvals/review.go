package approvals

import (
	"strings"
	"unicode"
)

// A Review asks people to sign a run off.
type Review struct {
	Verdict string `json:"verdict"`
	// Digest is that of the run's evidence.
	Digest string `json:"digest"`
	// Override says that the run has not passed, so that each approval needs a reason.
	Override bool      `json:"override,omitempty"`
	Sections []Section `json:"sections"`
}

// A Section is one part of a run's summary. Its lines are untrusted text.
type Section struct {
	Heading string   `json:"heading"`
	Lines   []string `json:"lines"`
}

// LacksReason reports whether the vote is an override with no letter or digit for a reason. Such a vote never counts.
func (r *Request) LacksReason(vote Vote) bool {
	written := strings.ContainsFunc(vote.Reason, func(c rune) bool {
		return unicode.In(c, unicode.Letter, unicode.Digit) && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, c)
	})
	return r.Review != nil && r.Review.Override && vote.Approve && !written
}
