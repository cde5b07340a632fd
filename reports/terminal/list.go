package terminal

import (
	"io"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// List prints the expanded matrix by category. Each scenario has one line that
// begins with its whole id, so that it can be searched for and copied.
func List(w io.Writer, options Options, scenarios []record.Scenario) error {
	const widestAligned = 56
	order := categoryOrder()
	scenarios = slices.Clone(scenarios)
	slices.SortStableFunc(scenarios, func(a, b record.Scenario) int { return order(a.Category, b.Category) })
	var idWidth, categoryWidth, trials, skipped int
	for _, s := range scenarios {
		if n := width(s.ID); n <= widestAligned {
			idWidth = max(idWidth, n)
		}
		categoryWidth = max(categoryWidth, width(s.Category))
		trials += s.Trials
		if s.Trials == 0 {
			skipped++
		}
	}
	p := page{Options: options}
	for _, s := range scenarios {
		about := plain.of("expects " + strings.Join(s.Expected, " or "))
		if s.Trials == 0 {
			about = yellow.of("skipped: " + s.Skip)
		} else if s.Trials > 1 {
			about.text += ", " + prose.Count(s.Trials, "trial")
		}
		line := []span{bold.of(pad(s.ID, idWidth+1)), cyan.of(" " + pad(s.Category, categoryWidth+2)), about}
		if len(s.Tags) > 0 {
			line = append(line, dim.of("  #"+strings.Join(s.Tags, " #")))
		}
		p.line(line...)
	}
	total := plain.f("%s, %s", prose.Count(len(scenarios), "scenario"), prose.Count(trials, "trial"))
	p.line()
	if skipped > 0 {
		p.line(total, plain.f(", %d skipped", skipped))
	} else {
		p.line(total)
	}
	_, err := p.out.WriteTo(w)
	return err
}
