package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/internal/story"
)

// A Cause is one thing that went wrong, told by one trial, with every scenario that it went wrong in.
type Cause struct {
	Failure
	// Scenarios holds their ids. The trial is the first one's.
	Scenarios []string `json:"scenarios"`
	// Elsewhere holds the first few other places that a leaked secret is in, in other trials.
	Elsewhere []string `json:"elsewhere,omitempty"`

	scenario *Scenario
	way      way
	// nth counts the earlier causes of the same block, so that no block crowds out the rest.
	rank, nth int
}

// Where names the first few of its scenarios.
func (c Cause) Where() string { return prose.Some(c.Scenarios, 3) }

// add takes scenarios in the suite's order, each any number of times.
func (c *Cause) add(s *Scenario) {
	if s != c.scenario && c.Scenarios[len(c.Scenarios)-1] != s.ID {
		c.Scenarios = append(c.Scenarios, s.ID)
	}
}

func (c *Cause) addPlaces(leak Failure) {
	const most = 8
	if c.Check != story.LeakCheck {
		return
	}
	for line := range strings.Lines(leak.Message) {
		place, _, _ := strings.Cut(strings.TrimSpace(line), ": call ")
		if len(c.Elsewhere) < most && !strings.Contains(c.Message, place) && !slices.Contains(c.Elsewhere, place) {
			c.Elsewhere = append(c.Elsewhere, place)
		}
	}
}

// A causeFinder groups the ways in which scenarios did not pass. Cells of a block that fail the same
// checks are one cause. So are any scenarios with the same Key, but whatever else one of them fails is another.
type causeFinder struct {
	causes  []*Cause
	byCell  map[cellKey]*Cause
	byKey   map[sharedKey]*Cause
	ofBlock map[string]int
}

type cellKey struct {
	block, checks, secret string
	rank                  int
}

type sharedKey struct {
	key  string
	rank int
}

func cellKeyOf(s *Scenario, w way) cellKey {
	k := cellKey{block: s.Name, checks: w.checks, rank: s.rank(w)}
	if w.first().Check == story.LeakCheck {
		k.secret = w.first().Key
	}
	return k
}

// causeOf returns the cause that tells a way, which is a new one if it has a failure that none tells yet.
func (finder *causeFinder) causeOf(s *Scenario, w way) *Cause {
	rank := s.rank(w)
	chief := finder.byKey[sharedKey{w.first().Key, rank}]
	// A missed expectation may be the symptom of anything but a leak.
	hasSymptoms := slices.ContainsFunc(w.failures, func(f Failure) bool { return f.Key != "" && f.Check != story.LeakCheck })
	i := slices.IndexFunc(w.failures, func(f Failure) bool {
		switch {
		case chief == nil:
			return true
		case f.Key == "":
			return !hasSymptoms
		}
		shown := slices.ContainsFunc(chief.way.failures, func(own Failure) bool { return own.Key == f.Key })
		return finder.byKey[sharedKey{f.Key, rank}] == nil && (!shown || f.Check == story.LeakCheck)
	})
	if i < 0 {
		return chief
	}
	c := &Cause{Failure: w.failures[i], Scenarios: []string{s.ID}, scenario: s, way: w, rank: rank, nth: finder.ofBlock[s.Name]}
	finder.causes = append(finder.causes, c)
	finder.ofBlock[s.Name]++
	if c.Key != "" {
		finder.byKey[sharedKey{c.Key, rank}] = c
	}
	return c
}

// unforgivenWays yields every way that counts against its scenario.
func (s *Summary) unforgivenWays(yield func(*Scenario, way) bool) {
	for i := range s.Scenarios {
		scenario := &s.Scenarios[i]
		for _, w := range scenario.ways {
			if scenario.rank(w) != forgiven && !yield(scenario, w) {
				return
			}
		}
	}
}

func (s *Summary) findCauses() {
	finder := causeFinder{byCell: map[cellKey]*Cause{}, byKey: map[sharedKey]*Cause{}, ofBlock: map[string]int{}}
	for scenario, w := range s.unforgivenWays {
		if k := cellKeyOf(scenario, w); finder.byCell[k] == nil {
			finder.byCell[k] = finder.causeOf(scenario, w)
		}
	}
	// Only now are all the causes known that a scenario may share.
	for scenario, w := range s.unforgivenWays {
		finder.byCell[cellKeyOf(scenario, w)].add(scenario)
		for _, f := range w.failures {
			if c := finder.byKey[sharedKey{f.Key, scenario.rank(w)}]; c != nil {
				c.add(scenario)
				c.addPlaces(f)
			}
		}
	}
	slices.SortStableFunc(finder.causes, func(a, b *Cause) int { return cmp.Or(a.rank-b.rank, a.nth-b.nth) })
	s.Causes = make([]Cause, len(finder.causes))
	for i, c := range finder.causes {
		s.Causes[i] = *c
	}
}

// An Example is the trial that tells a cause.
type Example struct {
	Failure  Failure
	Scenario *Scenario
	Trial    *record.Trial
	// Trials counts those of this scenario that it stands for, itself included.
	Trials int
	// Alike holds the ids of the other scenarios that it stands for.
	Alike     []string
	Elsewhere []string
}

// gatherExamples reads the trials a second time, since only the verdicts tell which are worth keeping.
func (s *Summary) gatherExamples(folder *record.Folder) error {
	type trialKey struct {
		scenario string
		index    int
	}
	s.LeftOut = max(0, len(s.Causes)-mostExamples)
	wanted := map[trialKey]int{}
	for i, c := range s.Causes[:len(s.Causes)-s.LeftOut] {
		s.Examples = append(s.Examples, Example{Failure: c.Failure, Scenario: c.scenario, Trials: c.way.trials, Alike: c.Scenarios[1:], Elsewhere: c.Elsewhere})
		wanted[trialKey{c.scenario.ID, c.Trial}] = i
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
