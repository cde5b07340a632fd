package spec

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/preflight/preflight/spec/internal/suggest"
)

// decodeSelection reads which scenarios a schedule runs, and reports a choice that leaves nothing to judge.
func decodeSelection(b *block, s *Schedule) {
	s.Only, s.Categories, s.Tags = b.texts("only"), b.someOf("categories", "category", Categories()), b.texts("tags")
	for _, name := range []string{"only", "categories", "tags"} {
		b.notEmpty(name, "Leave it out to run every scenario.")
	}
	if b.diags.HasErrors() {
		return // scenarios may be missing for that reason
	}
	all := b.suite.Scenarios
	selected := slices.Clone(all)
	for _, filter := range []struct {
		name   string
		values []string
		offers func(*Scenario) []string
	}{
		{"only", s.Only, func(sc *Scenario) []string { return []string{sc.Name, sc.ID} }},
		{"categories", s.Categories, func(sc *Scenario) []string { return []string{sc.Category} }},
		{"tags", s.Tags, func(sc *Scenario) []string { return sc.Tags }},
	} {
		matches := func(sc *Scenario, value string) bool {
			globbed, _ := path.Match(value, sc.Name)
			return slices.Contains(filter.offers(sc), value) || filter.name == "only" && globbed && !strings.Contains(value, "=")
		}
		for _, value := range filter.values {
			if slices.ContainsFunc(all, func(sc *Scenario) bool { return matches(sc, value) }) {
				continue
			}
			var offered []string
			for _, sc := range all {
				offered = append(offered, filter.offers(sc)...)
			}
			name, _, _ := strings.Cut(value, "[")
			certain := filter.name == "only" && !slices.Contains(offered, name) // no variable changes a name
			b.unselected(s, certain, b.placeOf(filter.name, value), fmt.Sprintf("%q matches no scenario", value), suggest.Hint(value, offered))
			return
		}
		selected = slices.DeleteFunc(selected, func(sc *Scenario) bool {
			return len(filter.values) > 0 && !slices.ContainsFunc(filter.values, func(value string) bool { return matches(sc, value) })
		})
	}
	if len(all) > 0 && len(selected) == 0 {
		b.unselected(s, false, b.syntax.DefRange(), b.String()+" selects no scenario", "None matches all of only, categories and tags. Drop one.")
	} else if len(all) > 0 && !slices.ContainsFunc(selected, func(sc *Scenario) bool { return sc.Skip == "" }) {
		// A skip is temporary, and must not stop the rest of the suite from running.
		b.doubt(s, b.syntax.DefRange(), b.String()+" selects only skipped scenarios", "It has nothing to judge. Remove a skip, or select others.")
	}
}

// unselected reports an empty selection. It is only a doubt if other values of the variables could fill it.
func (b *block) unselected(s *Schedule, certain bool, at hcl.Range, summary, detail string) {
	if certain || !b.scenariosVary {
		b.fail(at, summary, "%s", detail)
	} else {
		b.doubt(s, at, summary, detail)
	}
}

// doubt warns, unless the schedule has variables of its own, with which preflight serve checks it.
func (b *block) doubt(s *Schedule, at hcl.Range, summary, detail string) {
	if len(s.Vars) == 0 {
		b.diags = append(b.diags, &hcl.Diagnostic{Severity: hcl.DiagWarning, Summary: summary, Detail: detail, Subject: &at})
	}
}

// variesWithVars reports whether a variable may decide the id, category or tags of a scenario.
func variesWithVars(scenario *hclsyntax.Block) bool {
	varies := func(reference hcl.Traversal) bool { return reference.RootName() != "matrix" }
	return slices.ContainsFunc([]string{"matrix", "category", "tags"}, func(name string) bool {
		attr := scenario.Body.Attributes[name]
		return attr != nil && slices.ContainsFunc(attr.Expr.Variables(), varies)
	})
}
