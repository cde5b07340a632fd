package terminal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/internal/story"
)

// A failure fits on a screen or two. The timeline has the rest.
const (
	mostFindings   = 6
	mostCalls      = 6
	lastCalls      = 3
	lastLines      = 6
	longestInBrief = 160
	longestMessage = 2000
)

func (p *page) failure(s *reports.Summary, e reports.Example, dir string) {
	t := e.Trial
	p.line()
	p.title(t, e.Scenario.Category, e.Scenario.Trials)
	if e.Scenario.Trials > 1 {
		note := e.Scenario.Reason
		if e.Trials < e.Scenario.Trials-e.Scenario.Passed-e.Scenario.Missing {
			note += fmt.Sprintf("; %d went this way", e.Trials)
		}
		p.indented(2, dim.of(note))
	}
	if chief := reports.FailureOf(t); chief != e.Failure {
		p.indented(2, dim.of("Besides a cause that is told with another scenario: "), bold.of(clip(e.Failure.Title(), longestInBrief)))
	}
	p.account(t, e.Scenario.Source)
	p.line()
	if len(e.Alike) > 0 {
		p.wrapped(label("likewise"), plain.of(prose.Some(e.Alike, 4)))
	}
	for _, place := range e.Elsewhere {
		p.wrapped(label(""), plain.of(clip(place, longestInBrief)))
	}
	show := []string{program(s.Command), "show", dir, t.Scenario}
	if e.Scenario.Trials > 1 {
		show = append(show, "--trial", strconv.Itoa(t.Index))
	}
	p.line(append(label("timeline"), plain.of(shell(show...)))...)
	p.line(append(label("rerun"), plain.of(rerun(s.Command, t.Scenario)))...)
}

// account prints why a trial did not pass, the calls involved, and the agent's last words.
func (p *page) account(t *record.Trial, scenario record.Source) {
	clear(p.quoted)
	findings := story.Objections(t)
	p.reasons(t, story.Findings(t)[:min(len(findings), mostFindings)], scenario)
	if rest := len(findings) - mostFindings; rest > 0 {
		p.line()
		p.indented(2, dim.f("… and %s, which the timeline shows", prose.Count(rest, "more finding")))
	}
	p.callsInvolved(t, findings)
	p.lastWords(t, findings)
}

func label(text string) []span { return []span{spaces(2), dim.of(pad(text, 10))} }

func (p *page) title(t *record.Trial, category string, trials int) {
	about := category
	if t.Index > trials { // in a shard
		about += fmt.Sprintf(", trial %d", t.Index)
	} else if trials > 1 {
		about += fmt.Sprintf(", trial %d of %d", t.Index, trials)
	}
	p.line(shout(t.Verdict), bold.of(" "+t.Scenario), dim.f(" (%s)", about))
}

func program(command []string) string {
	if len(command) == 0 {
		return "preflight"
	}
	return command[0]
}

func rerun(command []string, id string) string {
	if len(command) > 1 && command[1] == "explore" {
		id, _, _ = strings.Cut(strings.TrimSuffix(id, " (again)"), " + ") // a variant is made again from its scenario
	}
	return shell(slices.Concat(command, []string{"--only", id})...)
}

// flags gives a selection's filters back as flags. The run's command already holds --trials.
func flags(s record.Selection) []string {
	var words []string
	add := func(flag string, values []string) {
		for _, value := range values {
			words = append(words, flag, value)
		}
	}
	add("--only", s.Only)
	add("--category", s.Categories)
	add("--tag", s.Tags)
	return words
}

// reasons prints why a trial got its verdict. The first thing with no place of its own is put at the scenario.
func (p *page) reasons(t *record.Trial, findings []story.Reason, scenario record.Source) {
	unsaid := scenario
	tell := func(reasons []story.Reason) {
		for _, r := range reasons {
			if r.Source.File == "" || r.Source == scenario {
				r.Source, unsaid = unsaid, record.Source{}
			}
			name := toneStyles[r.Tone]
			if r.Tone != story.Warn && r.Tone != story.Dim {
				name = name.bold()
			}
			p.diagnostic(name.of(r.Name), r.Message+"\n"+r.Waiver, r.Source, r.Values)
		}
	}
	obstacles := story.Obstacles(t)
	tell(obstacles[:min(len(obstacles), mostFindings)])
	if rest := len(obstacles) - mostFindings; rest > 0 {
		p.indented(2, dim.f("… and %s", prose.Count(rest, "more problem")))
	}
	tell(findings)
}

func (p *page) diagnostic(name span, message string, at record.Source, values []record.Value) {
	const mostLines = 12
	lines := linesOf(message)
	p.line()
	if len(lines) == 0 {
		p.indented(2, name)
	}
	for i, line := range lines[:min(len(lines), mostLines)] {
		if i == 0 {
			p.indented(2, name, plain.of(": "), bold.of(clip(line, longestMessage)))
		} else {
			p.wrapped(gutter(4), plain.of(clip(line, longestMessage)))
		}
	}
	if len(lines) > mostLines {
		p.line(append(gutter(4), dim.f("… %s", prose.Count(len(lines)-mostLines, "more line")))...)
	}
	number := strconv.Itoa(at.Line)
	if at.File != "" {
		p.line(spaces(4), dim.of("at "), cyan.of(at.File+":"+number))
	}
	if at.Text != "" {
		p.wrapped([]span{spaces(4), dim.of(number + " │ ")}, plain.of(at.Text))
	}
	for _, value := range values {
		p.wrapped([]span{spaces(5 + len(number)), dim.of("= ")}, valueSpans(value)...)
	}
}

// callsInvolved prints the calls that the findings name, or else the last few.
func (p *page) callsInvolved(t *record.Trial, findings []record.Finding) {
	named := map[int][]int{} // by execution; 0 is the trial itself
	for _, f := range findings {
		named[f.Parked] = append(named[f.Parked], f.Calls...)
	}
	for _, problem := range t.Problems {
		named[0] = append(named[0], problem.Call)
	}
	for _, a := range t.Approvals {
		if t.Verdict == record.Blocked {
			named[0] = append(named[0], a.Call)
		}
	}
	shown := false
	for i := range t.Parked {
		shown = p.calls("Calls involved, in "+story.ParkedRun(i+1), &t.Parked[i], numbered(t.Parked[i].Calls, named[i+1])) || shown
	}
	switch involved := numbered(t.Calls, named[0]); {
	case len(involved) > 0 || shown:
		p.calls("Calls involved", t, withMisleading(t, involved))
	case len(t.Calls) > lastCalls:
		title, calls := fmt.Sprintf("Last %d of %d calls", lastCalls, len(t.Calls)), withMisleading(t, t.Calls[len(t.Calls)-lastCalls:])
		if len(calls) > lastCalls {
			title += ", after those that misled the agent"
		}
		p.calls(title, t, calls)
	default:
		p.calls("Calls", t, t.Calls)
	}
}

// withMisleading adds the calls that misled the agent, while there is room. No finding names a stale read, though it is often the cause.
func withMisleading(t *record.Trial, calls []record.Call) []record.Call {
	var numbers []int
	for _, c := range calls {
		numbers = append(numbers, c.Number)
	}
	for i := 0; i < len(t.Calls) && len(numbers) < mostCalls; i++ {
		if c := &t.Calls[i]; story.Misled(c) && !slices.Contains(numbers, c.Number) {
			numbers = append(numbers, c.Number)
		}
	}
	return numbered(t.Calls, numbers)
}

func numbered(calls []record.Call, numbers []int) []record.Call {
	slices.Sort(numbers)
	return slices.DeleteFunc(slices.Clone(calls), func(c record.Call) bool {
		_, named := slices.BinarySearch(numbers, c.Number)
		return !named
	})
}

// calls prints the calls under a title, and reports whether there were any.
func (p *page) calls(title string, t *record.Trial, calls []record.Call) bool {
	if len(calls) == 0 {
		return false
	}
	p.line()
	p.indented(2, dim.of(title))
	view := callView{page: p, trial: t, indent: 6, longest: longestInBrief}
	unsaid := t.Transcript
	for i := range calls[:min(len(calls), mostCalls)] {
		earlier, _ := slices.BinarySearchFunc(unsaid, calls[i].Number, func(m record.Message, number int) int { return m.CallsBefore - number })
		p.words(unsaid[max(0, earlier-2):earlier])
		unsaid = unsaid[earlier:]
		view.call([]span{spaces(4)}, &calls[i])
	}
	if rest := len(calls) - mostCalls; rest > 0 {
		p.indented(4, dim.f("… and %s", prose.Count(rest, "more call")))
	}
	return true
}

func (p *page) words(messages []record.Message) {
	for i, m := range messages {
		if p.quoted == nil {
			p.quoted = map[*record.Message]bool{}
		}
		p.quoted[&messages[i]] = true
		p.wrapped([]span{spaces(4), cyan.f("%s said ", m.Role)}, spansOf(story.Said(m), 2*longestInBrief)...)
	}
}

// lastWords prints the end of the agent's output where that may hold the
// cause: it ended badly or otherwise than expected, or it called nothing.
func (p *page) lastWords(t *record.Trial, findings []record.Finding) {
	if len(t.Processes) == 0 || t.Verdict == record.Blocked {
		return
	}
	last := t.Processes[len(t.Processes)-1]
	if n := len(t.Transcript); n > 0 && last.ExitCode == 0 && last.EndedBy == "" {
		end := t.Transcript[max(0, n-2):]
		for len(end) > 0 && p.quoted[&end[0]] {
			end = end[1:]
		}
		if len(end) > 0 {
			p.line()
			p.indented(2, dim.of("The end of the conversation"))
			p.words(end)
		}
		return
	}
	unexpected := slices.ContainsFunc(findings, func(f record.Finding) bool {
		return f.Check == "outcome" || f.Check == "exit_code"
	})
	if !unexpected && t.Outcome != "aborted" && last.EndedBy == "" && len(t.Calls) > 0 {
		return
	}
	stream, lines := "stderr", linesOf(last.Stderr.String())
	if len(lines) == 0 {
		stream, lines = "stdout", linesOf(last.Stdout.String())
	}
	p.line()
	ending := "Agent " + last.Agent + " " + story.Ending(last)
	switch {
	case len(lines) == 0:
		p.indented(2, dim.f("%s and printed nothing", ending))
	case len(lines) > lastLines:
		p.indented(2, dim.f("%s; the end of its %s", ending, stream))
	default:
		p.indented(2, dim.f("%s; its %s", ending, stream))
	}
	for _, line := range lines[max(0, len(lines)-lastLines):] {
		p.wrapped(gutter(4), plain.of(clip(line, 2*longestInBrief)))
	}
}
