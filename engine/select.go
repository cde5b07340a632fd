package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Select returns the scenarios that match every kind of filter in the
// selection, and any one value of each. A value that matches nothing is an error.
func Select(suite *spec.Suite, selection record.Selection) ([]*spec.Scenario, error) {
	// A rerun gives thousands of exact ids, which must not each be tried on every scenario.
	named := make(map[string]bool, len(suite.Scenarios))
	for _, s := range suite.Scenarios {
		named[s.ID] = false
	}
	var globs []string
	for _, value := range selection.Only {
		if _, isID := named[value]; isID {
			named[value] = true
		} else {
			globs = append(globs, value)
		}
	}
	filters := []struct {
		flag    string
		values  []string
		matches func(s *spec.Scenario, value string) bool
		offers  func(s *spec.Scenario) []string
	}{
		{"--only", globs, matchesName, func(s *spec.Scenario) []string { return []string{s.Name, s.ID} }},
		{"--category", selection.Categories, func(s *spec.Scenario, v string) bool { return s.Category == v }, func(s *spec.Scenario) []string { return []string{s.Category} }},
		{"--tag", selection.Tags, func(s *spec.Scenario, v string) bool { return slices.Contains(s.Tags, v) }, func(s *spec.Scenario) []string { return s.Tags }},
	}
	selected := slices.Clone(suite.Scenarios)
	for i, filter := range filters {
		for _, value := range filter.values {
			if !slices.ContainsFunc(suite.Scenarios, func(s *spec.Scenario) bool { return filter.matches(s, value) }) {
				var offered []string
				for _, s := range suite.Scenarios {
					offered = append(offered, filter.offers(s)...)
				}
				record.NewRedactor(suite.HiddenValues()).Struct(&offered) // a sensitive variable may be part of an id
				return nil, fmt.Errorf("%s %q matches no scenario. %s", filter.flag, value, spec.Suggest(value, offered))
			}
		}
		selected = slices.DeleteFunc(selected, func(s *spec.Scenario) bool {
			given, byID := len(filter.values) > 0, false
			if i == 0 {
				given, byID = len(selection.Only) > 0, named[s.ID]
			}
			return given && !byID && !slices.ContainsFunc(filter.values, func(v string) bool { return filter.matches(s, v) })
		})
	}
	if len(selected) == 0 {
		return nil, errors.New("no scenario matches all of --only, --category and --tag; drop one, or see preflight list")
	}
	return selected, nil
}

func matchesName(s *spec.Scenario, pattern string) bool {
	// The brackets of an id are not a glob's.
	matched, _ := path.Match(pattern, s.Name)
	return matched && !strings.Contains(pattern, "=")
}

// Describe returns the scenarios as a run records them. Trials, if not 0, overrides their own.
func Describe(scenarios []*spec.Scenario, trials int) []record.Scenario {
	described := make([]record.Scenario, len(scenarios))
	for i, s := range scenarios {
		described[i] = record.Scenario{
			ID: s.ID, Name: s.Name, Category: s.Category, Description: s.Description, Tags: s.Tags, Agent: s.Agent.Name,
			Source: record.Source(s.Source), Expected: s.Expect.Outcome.Want, MinPassRate: s.MinPassRate, Skip: s.Skip,
			SuiteTrials: s.Trials, Consistent: s.Consistent, ScriptedModel: len(s.Model.Script) > 0,
		}
		if s.Skip == "" {
			described[i].Trials = cmp.Or(trials, s.Trials)
		}
	}
	return described
}

func waivers(suite *spec.Suite, scenarios []*spec.Scenario) []record.Waiver {
	var all []record.Waiver
	add := func(waived map[string]string, owner record.Waiver) {
		for _, check := range slices.Sorted(maps.Keys(waived)) {
			owner.Check, owner.Reason = check, waived[check]
			all = append(all, owner)
		}
	}
	for _, tool := range suite.Tools {
		add(tool.Waive, record.Waiver{Tool: tool.Name})
	}
	for _, s := range scenarios {
		add(s.Waive, record.Waiver{Scenario: s.ID})
	}
	return all
}
