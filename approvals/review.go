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

// LacksReason reports whether the vote is an override with no reason. Such a vote never counts.
func (r *Request) LacksReason(vote Vote) bool {
	return r.Review != nil && r.Review.Override && vote.Approve && !IsReason(vote.Reason)
}

// IsReason reports whether the text has a letter or digit that can be seen.
func IsReason(text string) bool {
	return strings.ContainsFunc(text, func(c rune) bool {
		return unicode.In(c, unicode.Letter, unicode.Digit) && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, c)
	})
}
