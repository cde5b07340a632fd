package terminal

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
)

// Divergence prints how the trials of the replay in dir compare with the recorded one.
func Divergence(w io.Writer, options Options, recorded *record.Trial, branches []reports.Branch, s *reports.Summary, dir string, took time.Duration) error {
	const most = 20
	p := page{Options: options}
	p.line()
	p.indented(0, dim.of("Recorded: "), plain.f("%s, %s", recorded.Verdict, recorded.Decision))
	for _, b := range branches[:min(len(branches), most)] {
		if b.Call == 0 {
			p.heading(prose.Count(b.Trials, "trial") + " made the same calls")
		} else {
			p.heading(prose.Count(b.Trials, "trial") + " first diverged at call " + strconv.Itoa(b.Call))
			p.wrapped([]span{dim.of("  recorded  ")}, plain.of(clip(b.Recorded, longestMessage)))
			p.wrapped([]span{dim.of("  now       ")}, plain.of(clip(b.Now, longestMessage)))
		}
		for _, end := range slices.Sorted(maps.Keys(b.Ends)) {
			p.wrapped([]span{dim.of("  ended     ")}, plain.f("%d × %s", b.Ends[end], clip(end, longestMessage)))
		}
		p.line(dim.of("  timeline  "), plain.of(shell("preflight", "show", dir, recorded.Scenario, "--trial", strconv.Itoa(b.First))))
	}
	if len(branches) > most {
		p.line(dim.f("… and %s", prose.Count(len(branches)-most, "more way")))
	}
	p.line()
	scenario := s.Scenarios[0]
	if scenario.FirstFailure != nil {
		p.indented(0, dim.of("First failure: "), plain.of(scenario.FirstFailure.Message))
	}
	if ends := len(scenario.Decisions); ends > 1 {
		p.line(yellow.bold().of("INCONSISTENT"), plain.f(": identical inputs came to %d different ends", ends))
	}
	for _, caveat := range s.StandIns() {
		p.indented(0, yellow.of(caveat))
	}
	p.verdict(s, took, interrupted)
	_, err := p.out.WriteTo(w)
	return err
}
