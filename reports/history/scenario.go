package history

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// flakyWindow is how many of a scenario's latest passes and failures are searched for flakiness.
	flakyWindow = 30
	// A break and its fix are two flips, so it takes a third to be flaky.
	fewestFlips = 3
)

// A Scenario is how one cell of the matrix went over a track.
type Scenario struct {
	ID, Category, Agent string
	// Marks has one for each of the track's runs.
	Marks []Mark
	// Latest is the last mark that is no gap.
	Latest Mark
	// Retired says that the track no longer runs it. It is then neither failing nor flaky.
	Retired bool
	Failing *Streak
	Flaky   *Flakiness
}

// A Streak is a scenario's failures since it last passed. Gaps, errors and blocks neither begin one nor end it.
type Streak struct {
	First *Run
	// LastGood is nil if no run that is kept saw it pass.
	LastGood *Run
	Failures int
}

// Changes returns what differs between the last pass and the first failure.
func (s *Streak) Changes() Changes {
	if s.LastGood == nil {
		return Changes{Changed: []string{}}
	}
	return s.First.changesSince(s.LastGood)
}

// Cause describes in words what Changes returns.
func (s *Streak) Cause() string {
	c := s.Changes()
	changed := "the " + strings.Replace(strings.Join(c.Changed, " and the "), " and", ",", max(0, len(c.Changed)-2)) + " changed"
	switch {
	case s.LastGood == nil:
		return "no run on record saw it pass"
	case c.none():
		return "the agent, the suite and the variables were the same"
	case len(c.Changed) == 0:
		return "the agent's version is unknown, so it may have changed; the suite and the variables did not"
	case c.AgentUnknown:
		return changed + "; the agent's version is unknown"
	}
	return changed
}

// Flakiness is the evidence that a scenario passes only sometimes.
type Flakiness struct {
	// Runs is how many were looked at.
	Runs int `json:"runs"`
	// Mixed counts those in which some trials passed and some failed.
	Mixed int `json:"mixed"`
	// Flips counts those whose verdict differs from that of the run before with the same variables.
	Flips int `json:"flips"`
	// Score is the share of the runs that were mixed or flipped.
	Score float64 `json:"score"`
}

func (f *Flakiness) String() string {
	var parts []string
	if f.Flips > 0 {
		parts = append(parts, fmt.Sprint("verdict flipped in ", f.Flips))
	}
	if f.Mixed > 0 {
		parts = append(parts, fmt.Sprint("trials disagreed in ", f.Mixed))
	}
	if f.Runs == 1 {
		return "trials disagreed in its only run"
	}
	return fmt.Sprintf("%s of %d runs", strings.Join(parts, " and "), f.Runs)
}

func (s *Scenario) judge(runs []*Run) {
	s.Latest = NotFinished
	for _, mark := range slices.Backward(s.Marks) {
		if !mark.Gap() {
			s.Latest = mark.Plain()
			break
		}
	}
	if !s.Retired && s.Latest != Skipped {
		s.Failing, s.Flaky = streakOf(s.Marks, runs), flakinessOf(s.Marks, runs)
	}
}

func streakOf(marks []Mark, runs []*Run) *Streak {
	var streak Streak
	for i := len(marks) - 1; i >= 0 && streak.LastGood == nil; i-- {
		switch marks[i].Plain() {
		case Passed:
			streak.LastGood = runs[i]
		case Failed:
			streak.First = runs[i]
			streak.Failures++
		}
	}
	if streak.First == nil {
		return nil
	}
	return &streak
}

func flakinessOf(marks []Mark, runs []*Run) *Flakiness {
	var f Flakiness
	from := len(marks)
	for from > 0 && f.Runs < flakyWindow {
		from--
		if marks[from].judged() {
			f.Runs++
		}
	}
	unsteady, flippedWithSameInputs, mostFlips := 0, false, 0
	type series struct{ last, flips int }
	byVariables := map[string]series{} // by variables
	for i := from; i < len(marks); i++ {
		if !marks[i].judged() {
			continue
		}
		l, known := byVariables[runs[i].VariablesDigest]
		flipped := known && marks[l.last].Plain() != marks[i].Plain()
		if flipped {
			f.Flips, l.flips = f.Flips+1, l.flips+1
			flippedWithSameInputs = flippedWithSameInputs || runs[i].changesSince(runs[l.last]).none()
		}
		if marks[i].Mixed() {
			f.Mixed++
		}
		if flipped || marks[i].Mixed() {
			unsteady++
		}
		l.last, mostFlips = i, max(mostFlips, l.flips)
		byVariables[runs[i].VariablesDigest] = l
	}
	// One flip with nothing changed may be a service that broke for good. A second shows that it was not.
	if f.Mixed == 0 && mostFlips < fewestFlips && (!flippedWithSameInputs || mostFlips < 2) {
		return nil
	}
	f.Score = float64(unsteady) / float64(f.Runs)
	return &f
}

// Unjudged reports whether its latest verdict is error or blocked.
func (s *Scenario) Unjudged() bool { return !s.Retired && (s.Latest == Error || s.Latest == Blocked) }

func (s *Scenario) rank() int {
	return slices.Index([]bool{
		s.Failing != nil,
		s.Unjudged(),
		s.Flaky != nil,
		!s.Retired,
		true,
	}, true)
}
