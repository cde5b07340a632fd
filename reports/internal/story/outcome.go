package story

import (
	"slices"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// Outcome says how the trial ended and, if that was not expected, what was.
func Outcome(t *record.Trial, expected []string) Phrase {
	if t.Outcome == "" {
		return nil
	}
	return Phrase{Strong.of(t.Outcome)}.
		with(t.OutcomeRule != "", Plain.of(" ("+t.OutcomeRule+")")).
		with(len(expected) > 0 && !slices.Contains(expected, t.Outcome), Bad.of("; expected "+strings.Join(expected, " or ")))
}

// Usage says what the trial used of its model, if it had one.
func Usage(u *record.Usage) Phrase {
	if u == nil {
		return nil
	}
	says := Phrase{Plain.of(prose.Count(u.Calls, "model call"))}
	if u.Recalled > 0 {
		says = append(says, Plain.f(" (%d reused at no cost)", u.Recalled))
	}
	if u.Tokens != nil {
		says = append(says, Plain.f(", %s, largest context %d", Tokens(u.Tokens), *u.MaxContext))
	}
	switch {
	case u.Cost != nil:
		return append(says, Plain.of(", cost "+strconv.FormatFloat(*u.Cost, 'f', -1, 64)))
	case u.Tokens != nil:
		return append(says, Warn.of("; the cost is unknown, as "+u.Unknown))
	}
	return append(says, Warn.of("; tokens and cost are unknown, as "+u.Unknown))
}
