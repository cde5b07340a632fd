package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

// A Reason is one thing that a trial's verdict rests on: a missing decision, a problem or a finding.
type Reason struct {
	Name     string         `json:"name"`
	Tone     Tone           `json:"tone"`
	Headline string         `json:"headline,omitempty"`
	Message  string         `json:"message"`
	Waiver   string         `json:"waiver,omitempty"` // a sentence
	Source   record.Source  `json:"source,omitzero"`
	Values   []record.Value `json:"values,omitempty"`
	Calls    []int          `json:"calls,omitempty"`
	// Parked, from 1, is the earlier execution whose calls these are.
	Parked int `json:"parked,omitempty"`
	// Blames says that it is a check which stands in the way of a pass.
	Blames  bool `json:"blames,omitempty"`
	BuiltIn bool `json:"built_in,omitempty"`
}

// Objections returns the findings that stand in the way of a pass. Built-in checks
// come first: they name a cause, of which a missed expectation is often the symptom.
func Objections(t *record.Trial) []record.Finding {
	findings := slices.DeleteFunc(slices.Clone(t.Findings), func(f record.Finding) bool { return !f.Counts() })
	rank := func(f record.Finding) int {
		switch {
		case f.Status == record.Unjudged:
			return 2
		case f.Kind == record.Expectation:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(findings, func(a, b record.Finding) int { return rank(a) - rank(b) })
	return joinLeaks(findings)
}

// LeakCheck is the check whose findings are one for each place that a secret is in.
const LeakCheck = "no_secret_leak"

// joinLeaks makes one finding of each secret, with a line for each place.
func joinLeaks(findings []record.Finding) (joined []record.Finding) {
	for _, f := range findings {
		if secret, _, found := strings.Cut(f.Message, " is in "); found && f.Check == LeakCheck {
			f.Gist = secret + " leaked"
			if i := slices.IndexFunc(joined, func(j record.Finding) bool { return j.Gist == f.Gist && j.Parked == f.Parked }); i >= 0 {
				joined[i].Message += "\n" + f.Message
				joined[i].Calls = slices.Concat(joined[i].Calls, f.Calls)
				continue
			}
		}
		joined = append(joined, f)
	}
	return joined
}

// Message returns a finding's message in full. A condition with none is told by its values.
func Message(f record.Finding) string {
	if rest, bare := strings.CutPrefix(f.Message, record.ConditionIsFalse); bare {
		return cmp.Or(record.SayValues(f.Values), "it does not hold") + rest
	}
	return f.Message
}

// Obstacles returns what kept the trial from being judged.
func Obstacles(t *record.Trial) []Reason {
	var all []Reason
	if t.Reason != "" {
		all = append(all, Reason{Name: "blocked", Tone: Alarm, Message: t.Reason})
	}
	for _, p := range t.Problems {
		r := Reason{Name: "problem", Tone: Odd, Message: p.Message, Source: p.Source}
		if p.Call > 0 {
			r.Calls = []int{p.Call}
		}
		all = append(all, r)
	}
	return all
}

// Findings returns the objections, and then the checks that were waived or did not apply.
func Findings(t *record.Trial) []Reason {
	var all []Reason
	for _, f := range slices.Concat(Objections(t), slices.DeleteFunc(slices.Clone(t.Findings), record.Finding.Counts)) {
		all = append(all, reasonOf(f))
	}
	return all
}

func reasonOf(f record.Finding) Reason {
	r := Reason{
		Name: f.Check, Tone: Bad, Headline: f.Headline(), Message: Message(f), Source: f.Source, Calls: f.Calls, Parked: f.Parked,
		Blames: f.Counts(), BuiltIn: f.Kind == record.BuiltIn,
	}
	r.Values = record.ValuesBeside(r.Message, f.Values)
	switch f.Status {
	case record.Unjudged:
		r.Tone = Odd
	case record.Waived:
		r.Name, r.Tone, r.Waiver = f.Check+" (waived)", Warn, "The waiver says: "+f.Waiver
	case record.NotJudged:
		r.Name, r.Tone = f.Check+" (not judged)", Dim
	}
	if f.Parked > 0 {
		r.Message += " (in " + ParkedRun(f.Parked) + ")"
	}
	return r
}

// ParkedRun names an earlier execution, counted from 1.
func ParkedRun(n int) string { return fmt.Sprintf("parked run %d of this trial", n) }
