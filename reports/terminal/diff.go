package terminal

import (
	"io"

	"github.com/preflight/preflight/reports/diff"
)

// Diff prints every change from one run to another, and whether the new run regressed.
func Diff(w io.Writer, options Options, d *diff.Diff) error {
	p := page{Options: options}
	p.line(plain.of("Comparing "), bold.of(d.OldRunID), plain.of(" with "), bold.of(d.NewRunID))
	for _, section := range d.Sections {
		p.changes(section.Label, section.Changes, len(section.Changes))
	}
	p.line()
	p.regression(d)
	_, err := p.out.WriteTo(w)
	return err
}

func (p *page) baseline(d *diff.Diff) {
	if d == nil {
		return
	}
	for _, section := range d.Sections {
		p.changes("Since the baseline: "+section.Label, section.Changes, mostRemarks)
	}
	p.line()
	p.regression(d)
}

func (p *page) changes(title string, changes []diff.Change, most int) {
	p.heading(title)
	for _, change := range changes[:min(len(changes), most)] {
		spans := []span{cyan.of(change.Subject)}
		if change.Detail != "" {
			spans = append(spans, plain.of(": "+clip(change.Detail, longestMessage)))
		}
		p.wrapped(bullet, spans...)
	}
	p.more(len(changes) - most)
}

func (p *page) regression(d *diff.Diff) {
	switch {
	case d.Regressed:
		p.line(red.bold().of("REGRESSED"), plain.of(" since "+d.OldRunID))
	case len(d.Sections) == 0:
		p.line(green.of("No regression"), plain.of(" since "+d.OldRunID+": nothing changed"))
	default:
		p.line(green.of("No regression"), plain.of(" since "+d.OldRunID))
	}
}
