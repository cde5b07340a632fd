package reports

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/story"
)

// These bound a summary's memory, whatever the size of the run.
const (
	mostExamples = 20
	mostWays     = 16 // of one scenario
)

// A Failure is one reason why a trial did not pass.
type Failure struct {
	Trial   int            `json:"trial"`
	Verdict record.Verdict `json:"verdict"`
	Check   string         `json:"check,omitempty"`
	// Headline is the one line that a reviewer needs. Message may also advise the suite's author.
	Headline string        `json:"headline"`
	Message  string        `json:"message"`
	Source   record.Source `json:"source,omitzero"`
	// Key is equal for failures that have one cause, in any scenario. It is empty for a scenario's own expectation.
	Key string `json:"-"`
}

// Title is the headline with the name of the check.
func (f Failure) Title() string { return record.Title(f.Check, f.Headline) }

// FailureOf returns the chief reason for the verdict of a trial that did not pass.
func FailureOf(t *record.Trial) Failure { return failuresOf(t)[0] }

// citedCalls matches "call 2" and "calls 2, 3 and 5", which differ between trials that did the same.
var citedCalls = regexp.MustCompile(`\bcalls? \d+((, | and )\d+)*`)

// failuresOf returns the chief reason, and then one for each other check that failed and each other secret that leaked.
func failuresOf(t *record.Trial) (all []Failure) {
	obstacle := func(message string, at record.Source) []Failure {
		return []Failure{{Trial: t.Index, Verdict: t.Verdict, Headline: record.OneLine(message), Message: message, Source: at, Key: message}}
	}
	findings := story.Objections(t)
	switch {
	case t.Verdict == record.Blocked && t.Reason != "":
		return obstacle(t.Reason, record.Source{})
	case t.Verdict != record.Failed && len(t.Problems) > 0:
		return obstacle(t.Problems[0].Message, t.Problems[0].Source)
	case len(findings) == 0:
		return obstacle(t.Reason, record.Source{})
	}
	for _, f := range findings {
		failure := Failure{Trial: t.Index, Verdict: t.Verdict, Check: f.Check, Headline: f.Headline(), Message: story.Message(f), Source: f.Source}
		if f.Kind == record.Invariant && f.Status == record.Violated {
			failure.Key = f.Check
		} else if f.Kind == record.BuiltIn && f.Status == record.Violated {
			failure.Key = f.Check + ": " + citedCalls.ReplaceAllString(failure.Headline, "")
		}
		if f.Check == story.LeakCheck || !slices.ContainsFunc(all, func(other Failure) bool { return other.Check == f.Check }) {
			all = append(all, failure)
		}
	}
	return all
}

// A way is the trials of a scenario that share a verdict and failed checks.
type way struct {
	checks     string
	forgivable bool
	trials     int
	failures   []Failure // of the earliest
}

func (w way) first() Failure { return w.failures[0] }

// Failures returns the reasons of one trial for each way in which the scenario did not pass.
func (s *Scenario) Failures() (all []Failure) {
	for _, w := range s.ways {
		all = append(all, w.failures...)
	}
	return all
}

func (s *Scenario) addWay(t *record.Trial) {
	checks := t.FailedChecks()
	slices.Sort(checks)
	found := way{checks: strings.Join(checks, "\x00"), forgivable: t.Forgivable(), trials: 1, failures: failuresOf(t)}
	i := slices.IndexFunc(s.ways, func(w way) bool { return w.checks == found.checks && w.first().Verdict == t.Verdict })
	if i < 0 {
		s.ways = append(s.ways, found)
		slices.SortFunc(s.ways, s.gravestFirst)
		s.ways = s.ways[:min(len(s.ways), mostWays)]
		return
	}
	s.ways[i].trials++
	if t.Index < s.ways[i].first().Trial {
		s.ways[i].failures = found.failures
	}
}

func (s *Scenario) gravestFirst(a, b way) int {
	return cmp.Or(s.rank(a)-s.rank(b), a.first().Trial-b.first().Trial)
}

// The ranks of a way, gravest first.
const (
	unforgivable = iota
	unforgiven
	unjudged
	blocked
	forgiven
)

func (s *Scenario) rank(w way) int {
	switch {
	case w.forgivable && belowPassRate(s.forgivable, s.Trials, s.MinPassRate):
		return unforgiven
	case w.forgivable:
		return forgiven
	case w.first().Verdict == record.Failed:
		return unforgivable
	case w.first().Verdict == record.Blocked:
		return blocked
	}
	return unjudged
}
