package dashboard

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/preflight/preflight/reports/history"
	"github.com/preflight/preflight/reports/internal/prose"
)

const maxBands = 8

// strip draws a bar for each run, right-aligned in a row that has room for places bars. Height repeats the colour's
// meaning, for colour-blind readers. Its only text is dates and the marks' names, so nothing needs escaping.
func strip(marks []history.Mark, runs []*history.Run, places int) template.HTML {
	const full = 20
	var bars strings.Builder
	counts := map[history.Mark]int{}
	for i, mark := range marks {
		counts[mark.Plain()]++
		height, class, says := 2, mark.String(), strings.ReplaceAll(mark.String(), "_", " ")
		switch mark.Plain() {
		case history.Failed:
			height = full
		case history.Error, history.Blocked:
			height = 15
		case history.Passed:
			height = 9
		}
		if mark.Mixed() {
			class, says = class+" mixed", says+", and its trials disagreed"
		}
		fmt.Fprintf(&bars, `<rect class="%s" x="%d" y="%d" width="6" height="%d"><title>%s: %s</title></rect>`,
			class, 8*(places-len(marks)+i)+1, full-height, height, formatTime(runs[i].Started), says)
	}
	var label []string
	for mark := history.NotRun; mark <= history.Blocked; mark++ {
		if counts[mark] > 0 {
			label = append(label, fmt.Sprint(counts[mark], " ", strings.ReplaceAll(mark.String(), "_", " ")))
		}
	}
	return template.HTML(fmt.Sprintf(`<svg class="strip" viewBox="0 0 %d %d" preserveAspectRatio="none" role="img" aria-label="In %s: %s">%s</svg>`,
		8*places, full, prose.Count(len(marks), "run"), strings.Join(label, ", "), bars.String()))
}

type band struct {
	From, To time.Time
	Strip    template.HTML
}

// bands cuts a strip into lines, the latest first.
func bands(marks []history.Mark, runs []*history.Run) []band {
	var all []band
	places := min(max(len(marks), shortStrip), longStrip)
	for end := len(marks); end > 0 && len(all) < maxBands; end -= places {
		start := max(0, end-places)
		all = append(all, band{runs[start].Started, runs[end-1].Started, strip(marks[start:end], runs[start:end], places)})
	}
	return all
}
