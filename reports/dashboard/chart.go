package dashboard

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/reports/history"
)

type unit struct {
	format func(float64) string
	// whole keeps the ticks at whole numbers, and draws bars.
	whole bool
	// none explains a chart with no known value.
	none string
}

var (
	counts = unit{format: func(n float64) string { return fmt.Sprint(n) }, whole: true}
	costs  = unit{format: money, none: "Not known. Cost needs a model block with prices."}
	times  = unit{format: millis, none: "Not known: no trial was judged."}
)

// A series has a value for each run, or nil if that is unknown.
type series struct {
	name, class string
	values      []*float64
}

// A chart is drawn in a square of 100, which is stretched to fit. Runs are evenly spaced, as in a strip.
type chart struct {
	Title, None string
	From, To    string
	Ticks       []tick
	Lines       []line
	Columns     []column
	Unknown     int
}

type tick struct {
	Y    int
	Text string
}

type line struct{ Name, Class, Last, Path, Dots string }

// A column is the hover area of one run, with its values as a tooltip.
type column struct {
	X, Width string
	Text     string
	Unknown  bool
}

func newChart(title string, runs []*history.Run, u unit, all ...series) chart {
	const day = "2006-01-02"
	c := chart{Title: title, From: runs[0].Started.UTC().Format(day), To: runs[len(runs)-1].Started.UTC().Format(day)}
	if c.From == c.To {
		c.From, c.To = formatTime(runs[0].Started), runs[len(runs)-1].Started.UTC().Format(time.TimeOnly)
	}
	highest, width := 0.0, 100/float64(len(runs))
	for i, run := range runs {
		col := column{X: fmt.Sprintf("%.2f", float64(i)*width), Width: fmt.Sprintf("%.2f", width), Text: formatTime(run.Started) + ":"}
		for _, s := range all {
			col.Text += " " + strings.TrimSpace(s.name+" "+formatOrUnknown(s.values[i], u.format))
			col.Unknown = s.values[i] == nil
			if !col.Unknown {
				highest = max(highest, *s.values[i])
			}
		}
		c.Columns = append(c.Columns, col)
		if col.Unknown {
			c.Unknown++
		}
	}
	if c.Unknown == len(runs) {
		return chart{Title: title, None: u.none}
	}
	step := stepFor(highest/2, u.whole)
	c.Ticks = []tick{{0, u.format(2 * step)}, {50, u.format(step)}, {100, "0"}}
	for _, s := range all {
		if u.whole {
			c.Lines = append(c.Lines, s.bars(u, 2*step))
		} else {
			c.Lines = append(c.Lines, s.draw(u, 2*step))
		}
	}
	return c
}

// stepFor returns a round number that is no less than least.
func stepFor(least float64, whole bool) float64 {
	if least <= 0 || whole && least <= 1 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(least)))
	steps := []float64{1, 1.5, 2, 3, 4, 5, 6, 8, 10}
	i := slices.IndexFunc(steps, func(s float64) bool { return s*power >= least && (!whole || s*power == math.Round(s*power)) })
	if i < 0 {
		return least
	}
	return steps[i] * power
}

// bars draws values that are all known.
func (s series) bars(u unit, top float64) line {
	const widest = 8
	var path strings.Builder
	place := 100 / float64(len(s.values))
	width := min(widest, 0.8*place)
	for i, value := range s.values {
		if *value > 0 {
			fmt.Fprintf(&path, "M%.2f 100V%.1fh%.2fV100z", (float64(i)+0.5)*place-width/2, min(99, 100-100**value/top), width)
		}
	}
	return line{s.name, s.class + " bars", formatOrUnknown(s.values[len(s.values)-1], u.format), path.String(), ""}
}

// draw breaks the line at an unknown value. A point with no neighbour would not show, so it gets a dot.
func (s series) draw(u unit, top float64) line {
	const fewRuns = 20
	var path, dots strings.Builder
	last := len(s.values) - 1
	for i, value := range s.values {
		if value == nil {
			continue
		}
		point := fmt.Sprintf("%.2f %.1f", 100*(float64(i)+0.5)/float64(len(s.values)), 100-100**value/top)
		begins := i == 0 || s.values[i-1] == nil
		if begins {
			path.WriteString("M" + point)
		} else {
			path.WriteString("L" + point)
		}
		if last < fewRuns || i == last || begins && s.values[i+1] == nil {
			dots.WriteString("M" + point + "h.01")
		}
	}
	return line{s.name, s.class, formatOrUnknown(s.values[last], u.format), path.String(), dots.String()}
}
