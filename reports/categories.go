package reports

import (
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/spec"
)

// A Category is how the scenarios of one category went, and which of them did not run.
type Category struct {
	Name string `json:"name"`
	// Verdict is the gravest of its scenarios', and skipped if none ran.
	Verdict record.Verdict `json:"verdict"`
	Counts  Tally          `json:"counts"`
	// Skipped and FilteredOut hold ids.
	Skipped     []string `json:"skipped,omitempty"`
	FilteredOut []string `json:"filtered_out,omitempty"`
}

// Ran counts the scenarios that were not skipped. With none, the category is not tested.
func (c Category) Ran() int { return c.Counts.Total - c.Counts.Skipped }

// LeftOut names the first few scenarios that did not run, and says why.
func (c Category) LeftOut() string {
	var parts []string
	if len(c.Skipped) > 0 {
		parts = append(parts, c.name(c.Skipped)+" skipped")
	}
	if len(c.FilteredOut) > 0 {
		parts = append(parts, c.name(c.FilteredOut)+" filtered out")
	}
	return strings.Join(parts, "; ")
}

// name lists ids. Where no cell of the category ran, the name of a block stands for its cells.
func (c Category) name(ids []string) string {
	const most, longest = 2, 200
	if c.Ran() == 0 {
		ids = slices.Clone(ids)
		for i := range ids {
			ids[i], _, _ = strings.Cut(ids[i], "[")
		}
		ids = slices.Compact(ids)
	}
	return prose.Clip(prose.Some(ids, most), longest)
}

func (s *Summary) tallyCategories(m *record.Manifest) {
	for _, name := range spec.Categories() {
		c := Category{Name: name, Verdict: record.Skipped}
		for i := range s.Scenarios {
			if scenario := &s.Scenarios[i]; scenario.Category == name {
				c.Counts.Add(scenario.Verdict)
				c.Verdict = record.Worse(c.Verdict, scenario.Verdict)
				if scenario.Verdict == record.Skipped {
					c.Skipped = append(c.Skipped, scenario.ID)
				}
			}
		}
		for _, left := range m.Unselected {
			if left.Category == name && m.Purpose == "" {
				c.FilteredOut = append(c.FilteredOut, left.ID)
			}
		}
		s.Categories = append(s.Categories, c)
	}
}

// NotTested returns a caveat that names the categories whose scenarios were all skipped or filtered out, if there are any.
func (s *Summary) NotTested() []string {
	untested := slices.DeleteFunc(slices.Clone(s.Categories), func(c Category) bool { return c.Ran() > 0 || c.LeftOut() == "" })
	if len(untested) == 0 || s.Shard != "" { // another shard may have the rest of a category
		return nil
	}
	var parts []string
	for _, c := range untested {
		parts = append(parts, c.Name+" ("+c.LeftOut()+")")
	}
	return []string{"Not tested: " + strings.Join(parts, ", ") + "."}
}
