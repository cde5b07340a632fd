package reports

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/preflight/preflight/reports/internal/prose"
)

// A Unit says how a figure is read.
type Unit string

// The units.
const (
	Share        Unit = "share" // from 0 to 1
	Number       Unit = "number"
	Milliseconds Unit = "ms"
	Money        Unit = "cost" // in the currency of the suite's prices
)

// A Figure is one measure of a run, with what it was measured over.
type Figure struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Unit  Unit   `json:"unit"`
	// Value is nil if the figure was not measured. But for a percentile, it is Count over Of.
	Value  *float64 `json:"value"`
	Count  float64  `json:"count"`
	Of     int      `json:"of"`
	OfWhat string   `json:"of_what"`
	// Parts break the figure down, by tool or by class of error.
	Parts []Figure `json:"parts,omitempty"`
}

// A Scorecard is figures in the order that they are shown.
type Scorecard []Figure

// Get returns the figure of that name, or one that is not measured.
func (s Scorecard) Get(name string) Figure {
	if i := slices.IndexFunc(s, func(f Figure) bool { return f.Name == name }); i >= 0 {
		return s[i]
	}
	return Figure{Name: name}
}

// Text returns the value for people, or "not measured".
func (f Figure) Text() string {
	if f.Value == nil {
		return "not measured"
	}
	switch value := *f.Value; f.Unit {
	case Share:
		return Percent(value)
	case Milliseconds:
		return prose.Latency(value)
	case Money:
		return prose.Cost(value)
	default:
		return trimmed(value)
	}
}

// Basis returns the figure's denominator for people, such as "3 of 40 calls".
func (f Figure) Basis() string {
	switch {
	case f.Of == 0:
		return "no " + f.OfWhat
	case f.Value == nil:
		return "usage is unknown"
	case f.Unit == Share:
		return fmt.Sprintf("%.0f of %d %s", f.Count, f.Of, f.OfWhat)
	}
	return fmt.Sprintf("over %d %s", f.Of, f.OfWhat)
}

// Percent writes a share so that only all is 100% and only none is 0%.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	}
	return trimmed(100*share) + "%"
}

func trimmed(n float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'f', 1, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
