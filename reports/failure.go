package reports

import (
	"cmp"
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

// A Failure is the chief reason why one trial did not pass.
type Failure struct {
	Trial   int            `json:"trial"`
	Verdict record.Verdict `json:"verdict"`
	Check   string         `json:"check,omitempty"`
	Message string         `json:"message"`
	Source  record.Source  `json:"source,omitzero"`
}

// FailureOf returns the chief reason for the verdict of a trial that did not pass.
func FailureOf(t *record.Trial) Failure {
	failure := Failure{Trial: t.Index, Verdict: t.Verdict, Message: t.Reason}
	findings := story.Objections(t)
	switch {
	case t.Verdict == record.Blocked && t.Reason != "":
	case t.Verdict != record.Failed && len(t.Problems) > 0:
		failure.Message, failure.Source = t.Problems[0].Message, t.Problems[0].Source
	case len(findings) > 0:
		failure.Check, failure.Message, failure.Source = findings[0].Check, findings[0].Message, findings[0].Source
	}
	return failure
}

// A way is the trials of a scenario that share a verdict and failed checks.
type way struct {
	checks     string
	forgivable bool
	trials     int
	first      Failure
}

func (s *Scenario) addWay(t *record.Trial) {
	checks := t.FailedChecks()
	slices.Sort(checks)
	found := way{checks: strings.Join(checks, "\x00"), forgivable: t.Forgivable(), trials: 1, first: FailureOf(t)}
	i := slices.IndexFunc(s.ways, func(w way) bool { return w.checks == found.checks && w.first.Verdict == t.Verdict })
	if i < 0 {
		s.ways = append(s.ways, found)
		slices.SortFunc(s.ways, s.gravestFirst)
		s.ways = s.ways[:min(len(s.ways), mostWays)]
		return
	}
	s.ways[i].trials++
	if t.Index < s.ways[i].first.Trial {
		s.ways[i].first = found.first
	}
}

func (s *Scenario) gravestFirst(a, b way) int {
	return cmp.Or(s.rank(a)-s.rank(b), a.first.Trial-b.first.Trial)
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
	case w.first.Verdict == record.Failed:
		return unforgivable
	case w.first.Verdict == record.Blocked:
		return blocked
	}
	return unjudged
}

// An Example is one trial that stands for all those of its scenario block with
// the same verdict and the same failed checks.
type Example struct {
	Scenario *Scenario
	Trial    *record.Trial
	// Trials counts those of this scenario that it stands for, itself included.
	Trials int
	// Alike holds the ids of the other cells of the matrix that it stands for.
	Alike []string
}

// gatherExamples reads the trials a second time, since only the verdicts tell which are worth keeping.
func (s *Summary) gatherExamples(folder *record.Folder) error {
	type trialKey struct {
		scenario string
		index    int
	}
	choices := s.chooseExamples()
	s.LeftOut = max(0, len(choices)-mostExamples)
	wanted := map[trialKey]int{}
	for i, c := range choices[:len(choices)-s.LeftOut] {
		s.Examples = append(s.Examples, c.Example)
		wanted[trialKey{c.Scenario.ID, c.index}] = i
	}
	if len(wanted) == 0 {
		return nil
	}
	for trial, err := range folder.Trials() {
		if err != nil {
			return err
		}
		key := trialKey{trial.Scenario, trial.Index}
		if i, ok := wanted[key]; ok {
			story.Abridge(trial)
			s.Examples[i].Trial = trial
			if delete(wanted, key); len(wanted) == 0 {
				break
			}
		}
	}
	s.Examples = slices.DeleteFunc(s.Examples, func(e Example) bool { return e.Trial == nil })
	return nil
}

type choice struct {
	Example
	index, rank int
	// nth counts the earlier choices of the same block, so that no block crowds out the rest.
	nth int
}

func (s *Summary) chooseExamples() []*choice {
	type kind struct {
		name, checks string
		rank         int
	}
	var choices []*choice
	byKind, byName := map[kind]*choice{}, map[string]int{}
	for i := range s.Scenarios {
		scenario := &s.Scenarios[i]
		for _, w := range scenario.ways {
			k := kind{scenario.Name, w.checks, scenario.rank(w)}
			if k.rank == forgiven {
				continue
			} else if c := byKind[k]; c != nil {
				c.Alike = append(c.Alike, scenario.ID)
				continue
			}
			byKind[k] = &choice{Example{Scenario: scenario, Trials: w.trials}, w.first.Trial, k.rank, byName[k.name]}
			byName[k.name]++
			choices = append(choices, byKind[k])
		}
	}
	slices.SortStableFunc(choices, func(a, b *choice) int { return cmp.Or(a.rank-b.rank, a.nth-b.nth) })
	return choices
}
