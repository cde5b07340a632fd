package runs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
)

// FindScenario takes a run and a scenario, or only a scenario of the newest run.
func FindScenario(args []string) (folder *record.Folder, scenario record.Scenario, err error) {
	if len(args) == 2 {
		folder, err = Open(args[0])
	} else {
		folder, err = Newest()
	}
	if err == nil {
		scenario, err = scenarioIn(folder, args[len(args)-1])
	}
	if err != nil && len(args) == 1 {
		if run, notRun := Open(args[0]); notRun == nil {
			err = fmt.Errorf("%s is a run; name one of its scenarios after it:%s", args[0], idList(run.Manifest.Scenarios))
		}
	}
	return folder, scenario, err
}

func scenarioIn(folder *record.Folder, given string) (record.Scenario, error) {
	var named, near []record.Scenario
	name, _, _ := strings.Cut(strings.ToLower(given), "[")
	for _, s := range folder.Manifest.Scenarios {
		switch candidate := strings.ToLower(s.Name); {
		case s.ID == given:
			return s, nil
		case s.Name == given:
			named = append(named, s)
		case strings.Contains(candidate, name) || levenshtein.Distance(name, candidate, nil) <= max(2, len(name)/4):
			near = append(near, s)
		}
	}
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return record.Scenario{}, fmt.Errorf("%q names %d scenarios; choose one by its id, in quotes:%s", given, len(named), idList(named))
	case len(near) > 0:
		return record.Scenario{}, fmt.Errorf("the run in %s has no scenario %q. Did you mean:%s", folder.Dir, given, idList(near))
	}
	return record.Scenario{}, fmt.Errorf("the run in %s has no scenario %q. It has:%s", folder.Dir, given, idList(folder.Manifest.Scenarios))
}

func idList(scenarios []record.Scenario) string {
	const most = 30
	var list strings.Builder
	for _, s := range scenarios[:min(len(scenarios), most)] {
		list.WriteString("\n  " + terminal.Clean(s.ID))
	}
	if rest := len(scenarios) - most; rest > 0 {
		fmt.Fprintf(&list, "\n  … and %d more", rest)
	}
	return list.String()
}

// FindTrial returns the trial of that index. With index 0, it is the first that did not pass, or else the first.
func FindTrial(folder *record.Folder, scenario record.Scenario, index int) (*record.Trial, error) {
	if scenario.Trials == 0 {
		return nil, fmt.Errorf("%q was skipped, so it has no trial: %s", scenario.ID, terminal.Clean(scenario.Skip))
	} else if last := scenario.Offset + scenario.Trials; index > last {
		return nil, fmt.Errorf("%q has no trial %d: its last is %d", scenario.ID, index, last)
	} else if index != 0 && index <= scenario.Offset {
		return nil, fmt.Errorf("trial %d of %q is in another shard", index, scenario.ID)
	}
	rank := func(t *record.Trial) []int {
		if t.Verdict == record.Passed {
			return []int{1, t.Index}
		}
		return []int{0, t.Index}
	}
	var best *record.Trial
	for t, err := range folder.Trials() {
		switch {
		case err != nil:
			return nil, err
		case t.Scenario != scenario.ID:
		case t.Index == index:
			return t, nil
		case index == 0 && (best == nil || slices.Compare(rank(t), rank(best)) < 0):
			best = t
		}
	}
	if best == nil {
		return nil, fmt.Errorf("trial %d of %q has not finished; if its run was interrupted, finish it with --resume %s", max(index, scenario.Offset+1), scenario.ID, folder.Dir)
	}
	return best, nil
}
