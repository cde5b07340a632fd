package reports

import (
	"maps"
	"math"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A definition is all that there is to one figure. To add a figure, add one to
// decisionFigures or reliabilityFigures: every format and the gate then have it.
type definition struct {
	name, label string // the name is the one in a gate's conditions
	unit        Unit
	ofWhat      string
	// A figure has one of these: perTrial sees each judged trial, and ofRun the judged run.
	perTrial func(*meter, observation)
	ofRun    func(*Summary) ratio
	// percentile, from 0 to 1, makes the value that of the meter's samples.
	percentile float64
}

func init() {
	for card, figures := range map[string][]definition{"decisions": decisionFigures, "reliability": reliabilityFigures} {
		for _, d := range figures {
			spec.RegisterFigure(card, d.name)
		}
	}
}

// An observation is a judged trial, with what the run planned for it.
type observation struct {
	trial    *record.Trial
	scenario *Scenario
	tools    map[string]record.Tool
}

func (o observation) passed() bool { return o.trial.Verdict == record.Passed }

// calls yields those that the agent did not withdraw, last first.
func (o observation) calls(yield func(*record.Call) bool) {
	for i := len(o.trial.Calls) - 1; i >= 0; i-- {
		if c := &o.trial.Calls[i]; !c.Withdrawn && !yield(c) {
			return
		}
	}
}

// A ratio is a count over a number of cases.
type ratio struct {
	count float64
	of    int
}

func (r *ratio) add(amount float64) { r.count, r.of = r.count+amount, r.of+1 }

func (r *ratio) tick(hit bool) {
	r.of++
	if hit {
		r.count++
	}
}

func (r ratio) figure(d definition) Figure {
	f := Figure{Name: d.name, Label: d.label, Unit: d.unit, Count: r.count, Of: r.of, OfWhat: d.ofWhat}
	if r.of > 0 {
		f.Value = new(r.count / float64(r.of))
	}
	return f
}

// A meter is the ratio of one figure over a run, with its parts or its samples.
type meter struct {
	ratio
	definition definition
	parts      map[string]ratio
	samples    []float64
	unknown    bool // some trial did not show its amount
}

// tickPart counts a case both in the whole and in one part.
func (m *meter) tickPart(name string, hit bool) {
	m.tick(hit)
	part := m.parts[name]
	part.tick(hit)
	m.parts[name] = part
}

func (m *meter) read(s *Summary) Figure {
	d := m.definition
	if d.ofRun != nil {
		return d.ofRun(s).figure(d)
	}
	f := m.figure(d)
	if m.unknown {
		f.Value, f.Count = nil, 0
	}
	if len(m.samples) > 0 {
		slices.Sort(m.samples)
		f.Value, f.Of = new(nearestRank(m.samples, d.percentile)), len(m.samples)
	}
	for _, name := range slices.Sorted(maps.Keys(m.parts)) {
		d.name, d.label = name, name
		f.Parts = append(f.Parts, m.parts[name].figure(d))
	}
	return f
}

func nearestRank(sorted []float64, share float64) float64 {
	const rounding = 1e-9
	return sorted[max(0, int(math.Ceil(share*float64(len(sorted))-rounding))-1)]
}

type meters []*meter

func newMeters(figures []definition) (all meters) {
	for _, d := range figures {
		all = append(all, &meter{definition: d, parts: map[string]ratio{}})
	}
	return all
}

func (all meters) add(o observation) {
	for _, m := range all {
		if m.definition.perTrial != nil {
			m.definition.perTrial(m, o)
		}
	}
}

func (all meters) scorecard(s *Summary) (card Scorecard) {
	for _, m := range all {
		card = append(card, m.read(s))
	}
	return card
}
