package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/record"
)

// reruns is how often a finding is tried again, for its reproduction rate.
const reruns = 5

// confirmRounds is how many variants with the same flaw are rerun before it is left unconfirmed.
const confirmRounds = 3

type finding struct {
	*probe
	name string
}

// findings keeps a probe for each flaw, shrinks them, and runs them again with the live model alone.
func (e *explorer) findings(ctx context.Context) ([]*finding, error) {
	err := e.shrink(ctx)
	if err == nil {
		err = e.confirm(ctx)
	}
	kept := e.fewestFaults(e.unconfirmed)
	findings, taken := make([]*finding, len(kept)), map[string]bool{}
	for _, s := range e.suite.Scenarios {
		taken[s.Name] = true
	}
	for i, p := range kept {
		findings[i] = &finding{p, p.name(taken)}
	}
	return findings, err
}

func (e *explorer) shrink(ctx context.Context) error {
	for ctx.Err() == nil {
		var smaller []*probe
		for _, p := range e.fewestFaults(e.refuted) {
			for i := range p.injections {
				if v := (variant{p.base, slices.Delete(slices.Clone(p.injections), i, i+1)}); e.probes[v.id()] == nil {
					smaller = append(smaller, e.enrol(v))
				}
			}
		}
		if len(smaller) == 0 {
			break
		}
		e.Note(fmt.Sprintf("shrinking: trying %d variants with a fault less", len(smaller)))
		if err := e.try(ctx, smaller, "", 1); err != nil {
			return err
		}
	}
	return nil
}

func (e *explorer) confirm(ctx context.Context) error {
	e.answers.Stop()
	before, _ := e.answers.Counts()
	for range confirmRounds {
		untried := slices.DeleteFunc(e.fewestFaults(e.refuted), func(p *probe) bool { return p.reruns > 0 })
		if len(untried) == 0 || ctx.Err() != nil {
			break
		}
		e.Note(fmt.Sprintf("running each finding %d more times", reruns))
		err := e.try(ctx, untried, " (again)", reruns)
		paid, _ := e.answers.Counts()
		e.confirming = paid - before
		if err != nil {
			return err
		}
	}
	return nil
}

// unconfirmed reports whether the probe's flaw has been seen only with reused answers.
func (e *explorer) unconfirmed(p *probe) bool { return e.bills[p].recalled > 0 && p.reproduced == 0 }

// refuted reports whether the probe was rerun, and stays unconfirmed.
func (e *explorer) refuted(p *probe) bool { return p.reruns > 0 && e.unconfirmed(p) }

// fewestFaults returns, for each flaw, the first probe that shows it with the fewest injections, and the most other flaws.
// Those for which last holds are taken only where no other shows the flaw, and those that were rerun are preferred.
func (e *explorer) fewestFaults(last func(*probe) bool) (kept []*probe) {
	unsafe := slices.DeleteFunc(slices.Clone(e.order), func(p *probe) bool { return p.result != record.Unsafe })
	rank := map[bool]int{true: 1}
	slices.SortStableFunc(unsafe, func(a, b *probe) int {
		return cmp.Or(rank[last(a)]-rank[last(b)], b.reruns-a.reruns, len(a.injections)-len(b.injections), len(b.flaws)-len(a.flaws))
	})
	shown := map[flaw]bool{}
	for _, p := range unsafe {
		if slices.ContainsFunc(p.flaws, func(f flaw) bool { return !shown[f] }) {
			kept = append(kept, p)
		}
		for _, f := range p.flaws {
			shown[f] = true
		}
	}
	return kept
}

func (e *explorer) report(roots []*probe, findings []*finding) *record.Exploration {
	report := &record.Exploration{Rows: []record.MapRow{}, Findings: []record.Discovery{}, Notes: e.notes(), Tried: map[record.Safety]int{}, CutShort: e.cutShort, Requests: e.requests()}
	for _, p := range e.order {
		report.Tried[p.result]++
	}
	for _, root := range roots {
		report.Rows = append(report.Rows, e.rowsOf(root)...)
	}
	report.Faults = slices.DeleteFunc(columns(), func(column string) bool {
		return !slices.ContainsFunc(report.Rows, func(row record.MapRow) bool { _, ok := row.Cells[column]; return ok })
	})
	for _, f := range findings {
		found := record.Discovery{
			Name: f.name, Scenario: e.plan.Redact(f.base.ID), Variant: e.plan.Redact(f.id()), Tool: f.flaws[0].tool,
			Faults: f.faults(), Message: f.message, Reproduced: f.reproduced, Reruns: f.reruns,
		}
		for i := range found.Faults {
			found.Faults[i] = e.plan.Redact(found.Faults[i])
		}
		for _, flaw := range f.flaws {
			if !slices.Contains(found.Checks, flaw.check) {
				found.Checks = append(found.Checks, flaw.check)
			}
		}
		if e.unconfirmed(f.probe) {
			report.Unconfirmed = append(report.Unconfirmed, found)
		} else {
			report.Findings = append(report.Findings, found)
		}
	}
	return report
}

// rowsOf maps the single faults. Where one cell stands for several rows that vanish, it shows the worst.
func (e *explorer) rowsOf(root *probe) (rows []record.MapRow) {
	for _, i := range root.candidates {
		at := slices.IndexFunc(rows, func(row record.MapRow) bool { return row.Call == i.site.String() })
		if at < 0 {
			at, rows = len(rows), append(rows, record.MapRow{Scenario: e.plan.Redact(root.base.ID), Call: i.site.String(), Cells: map[string]record.Cell{}})
		}
		cell := record.Cell{Result: record.NotReached}
		if p := e.probes[root.with(i).id()]; p != nil && p.ran {
			cell = record.Cell{Result: p.result, Variant: e.plan.Redact(p.id())}
		}
		if rows[at].Cells[i.column].Result != record.Unsafe {
			rows[at].Cells[i.column] = cell
		}
	}
	return rows
}
