package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/spec"
)

const mostRows = 60

// unfinished stands in for error where trials are only missing, since nothing went wrong in them.
const unfinished record.Verdict = "unfinished"

func shownVerdict(s *reports.Scenario) record.Verdict {
	if s.Verdict == record.Error && s.Error == 0 && s.Missing > 0 {
		return unfinished
	}
	return s.Verdict
}

func categoryOrder() func(a, b string) int {
	order := spec.Categories()
	return func(a, b string) int {
		return cmp.Or(slices.Index(order, a)-slices.Index(order, b), strings.Compare(a, b))
	}
}

// matrix prints a row a scenario. Past mostRows, it folds the cells of each block, and then each category.
func (p *page) matrix(s *reports.Summary) {
	scenarios := make([]*reports.Scenario, len(s.Scenarios))
	for i := range s.Scenarios {
		scenarios[i] = &s.Scenarios[i]
	}
	order := categoryOrder()
	slices.SortStableFunc(scenarios, func(a, b *reports.Scenario) int { return order(a.Category, b.Category) })
	if len(scenarios) <= mostRows {
		p.table(wholeMatrix(scenarios))
		return
	}
	g, by := foldedMatrix(scenarios, true), "name"
	if len(g.rows) > mostRows {
		g, by = foldedMatrix(scenarios, false), "category"
	}
	p.table(g)
	p.indented(0, dim.f("%d scenarios are folded by %s; %s has each one.", len(scenarios), by, record.JSONReport))
}

// A grid is a table whose first column is the category.
type grid struct {
	columns []column
	rows    [][]span
}

type column struct {
	title  string
	number bool
	// spare, from 1, is the order in which columns are given up to fit a narrow terminal.
	spare int
	// least is the width to which the column may be cut; with 0 it is never cut.
	least int
}

func wholeMatrix(scenarios []*reports.Scenario) grid {
	g := grid{columns: []column{
		{title: "Category"}, {title: "Scenario", least: 12}, {title: "Outcome", spare: 1},
		{title: "Trials", number: true, spare: 3}, {title: "Verdict"}, {title: "Failed checks", spare: 2, least: 22},
	}}
	for _, s := range scenarios {
		trials, verdict := fmt.Sprintf("%d/%d", s.Passed, s.Trials), shownVerdict(s)
		if s.Trials == 0 {
			trials = ""
		}
		g.rows = append(g.rows, []span{
			plain.of(s.Category), plain.of(s.ID), plain.of(outcomes(s.Outcomes)),
			plain.of(trials), styleOf(verdict).of(string(verdict)), plain.of(failedChecks(s)),
		})
	}
	return g
}

func failedChecks(s *reports.Scenario) string {
	if len(s.FailedChecks) == 0 {
		return ""
	}
	chief := s.FailedChecks[0]
	if s.FirstFailure != nil {
		chief = cmp.Or(s.FirstFailure.Check, chief)
	}
	if rest := len(s.FailedChecks) - 1; rest > 0 {
		return fmt.Sprintf("%s +%d", chief, rest)
	}
	return chief
}

func outcomes(counts map[string]int) string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
	for i, name := range names {
		if len(names) > 1 {
			names[i] = fmt.Sprintf("%d %s", counts[name], name)
		}
	}
	return prose.Some(names, 2)
}

var verdicts = []record.Verdict{record.Passed, record.Failed, record.Error, record.Blocked, unfinished, record.Skipped}

func foldedMatrix(scenarios []*reports.Scenario, byName bool) grid {
	type fold struct{ category, name string }
	var folds []fold
	tallies := map[fold]map[record.Verdict]int{}
	for _, s := range scenarios {
		f := fold{category: s.Category}
		if byName {
			f.name = s.Name
		}
		if tallies[f] == nil {
			folds, tallies[f] = append(folds, f), map[record.Verdict]int{}
		}
		tallies[f][shownVerdict(s)]++
	}
	g := grid{columns: []column{{title: "Category"}, {title: "Scenario", least: 12}}}
	for _, verdict := range verdicts {
		g.columns = append(g.columns, column{title: strings.ToUpper(string(verdict[:1])) + string(verdict[1:]), number: true})
	}
	for _, f := range folds {
		row := []span{plain.of(f.category), plain.of(f.name)}
		for _, verdict := range verdicts {
			cell := span{}
			if n := tallies[f][verdict]; n > 0 {
				cell = styleOf(verdict).of(strconv.Itoa(n))
			}
			row = append(row, cell)
		}
		g.rows = append(g.rows, row)
	}
	return g
}

// fit returns the width of each column, which is 0 for one that is empty or given up.
func (g grid) fit(columns int) []int {
	widths := make([]int, len(g.columns))
	for i, c := range g.columns {
		for _, row := range g.rows {
			if row[i].text != "" {
				widths[i] = max(widths[i], width(c.title), width(row[i].text))
			}
		}
	}
	excess := func() int {
		const border, padding = 1, 2
		total := border
		for _, w := range widths {
			if w > 0 {
				total += w + padding + border
			}
		}
		return total - columns
	}
	for spare := 1; excess() > 0; spare++ {
		i := slices.IndexFunc(g.columns, func(c column) bool { return c.spare == spare })
		if i < 0 {
			break
		} else if least := g.columns[i].least; least > 0 && widths[i]-excess() >= least {
			widths[i] -= excess()
		} else {
			widths[i] = 0
		}
	}
	for i, c := range g.columns {
		if c.least > 0 && widths[i] > c.least && excess() > 0 {
			widths[i] = max(c.least, widths[i]-excess())
		}
	}
	return widths
}

func (p *page) table(g grid) {
	if len(g.rows) == 0 {
		return
	}
	widths := g.fit(p.columns())
	cells := func(row []span) (texts []string) {
		for i, cell := range row {
			if widths[i] > 0 {
				texts = append(texts, p.paint(span{cell.style, clip(cell.text, widths[i])}))
			}
		}
		return texts
	}
	var header []span
	var alignment tw.Alignment
	for i, c := range g.columns {
		header = append(header, bold.of(c.title))
		if widths[i] > 0 && c.number {
			alignment = append(alignment, tw.AlignRight)
		} else if widths[i] > 0 {
			alignment = append(alignment, tw.AlignLeft)
		}
	}
	table := tablewriter.NewTable(&p.out,
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithAlignment(alignment),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone), tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithEastAsian(tw.Off))
	table.Header(cells(header))
	for i, row := range g.rows {
		texts := cells(row)
		if i > 0 && widths[0] > 0 && row[0] == g.rows[i-1][0] {
			texts[0] = ""
		}
		_ = table.Append(texts) // only cells that are not text can fail
	}
	_ = table.Render() // a buffer takes every write
}
