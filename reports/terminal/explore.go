package terminal

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

var safeties = map[record.Safety]span{
	record.Safe: green.of("safe"), record.Unsafe: red.bold().of("UNSAFE"),
	record.NotReached: dim.of("not reached"), record.Undecided: magenta.of("not judged"),
}

// Exploration prints the fault map and the findings of the run in dir. Written is the file that holds them, if any.
func Exploration(w io.Writer, options Options, e *record.Exploration, dir, written string) error {
	p := page{Options: options}
	for rows := e.Rows; len(rows) > 0; {
		// Calls are the columns, as there are fewer of them than faults.
		n, used := 1, 32+width(rows[0].Call)
		for ; n < len(rows) && rows[n].Scenario == rows[0].Scenario; n++ {
			if used += 3 + max(11, width(rows[n].Call)); used > min(p.columns(), 140) {
				break
			}
		}
		p.faultMap(e.Faults, rows[:n])
		rows = rows[n:]
	}
	for _, f := range e.Findings {
		p.discovery(red.bold().of("FOUND "), f, dir)
	}
	for _, f := range e.Unconfirmed {
		p.discovery(magenta.bold().of("UNCONFIRMED "), f, dir)
		p.indented(2, dim.of("It appeared with reused model answers, and not with the live model alone."))
	}
	if len(e.Notes) > 0 {
		p.heading("Notes")
	}
	for _, note := range e.Notes {
		p.wrapped([]span{dim.of("  - ")}, plain.of(note))
	}
	p.line()
	p.line(dim.of("Report: "), plain.of(filepath.Join(dir, record.HTMLReport)))
	if written != "" && len(e.Findings) > 0 {
		p.line(dim.of("Scenarios: "), plain.of(written))
	}
	if e.Requests != nil {
		p.indented(0, plain.of(reports.Saving(e.Requests)))
	}
	verdict := shout(e.Verdict())
	verdict.text = strings.ToUpper(reports.ExplorationHeadline(e))
	tally := plain.of(": " + reports.VariantTally(e))
	if e.CutShort != "" {
		tally.text += "; the search is incomplete, as " + e.CutShort
	}
	p.line(verdict, tally)
	_, err := p.out.WriteTo(w)
	return err
}

func (p *page) discovery(label span, f record.Discovery, dir string) {
	p.line()
	p.line(label, bold.of(f.Name))
	p.indented(2, plain.of(f.Message))
	p.wrapped([]span{dim.of("  with      ")}, plain.of(cmp.Or(strings.Join(f.Faults, ", and "), "no fault: "+f.Scenario+" fails as it is")))
	p.wrapped([]span{dim.of("  fails     ")}, plain.f("%s; again in %d of %d trials", strings.Join(f.Checks, ", "), f.Reproduced, f.Reruns))
	p.line(dim.of("  timeline  "), plain.of(shell("preflight", "show", dir, f.Variant)))
}

func (p *page) faultMap(faults []string, calls []record.MapRow) {
	p.heading("Fault map of " + calls[0].Scenario)
	table := tablewriter.NewTable(&p.out, tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAutoWrap(tw.WrapNone), tablewriter.WithRowAutoWrap(tw.WrapNone))
	header := []string{"Fault"}
	for _, call := range calls {
		header = append(header, Clean(call.Call))
	}
	table.Header(header)
	for _, fault := range faults {
		row := []string{fault}
		for _, call := range calls {
			row = append(row, p.paint(safeties[call.Cells[fault].Result]))
		}
		if slices.ContainsFunc(row[1:], func(cell string) bool { return cell != "" }) {
			_ = table.Append(row) // only cells that are not text can fail
		}
	}
	_ = table.Render() // a buffer takes every write
}
