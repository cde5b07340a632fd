// Package terminal prints a run for a person: its progress, its failures, its
// matrix, and the timeline of a trial.
package terminal

import (
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/internal/story"
)

const (
	// mostLines is the size of run up to which a log gets a line for every trial.
	mostLines = 200
	// mostAlerts is how many trials that did not pass are named before the end, in a larger run or on a terminal.
	mostAlerts = 20
	// A larger run logs its progress in this many steps, and after this much silence.
	steps   = 10
	silence = time.Minute

	interrupted = "interrupted"
)

// A Printer follows one run. Its methods are safe for concurrent use. It
// ignores write errors, since a closed pipe must not cost the run its report.
type Printer struct {
	// BeforeEnd, if set, is given the summary just before it is printed.
	BeforeEnd func(*reports.Summary)

	mu      sync.Mutex
	w       io.Writer
	pending page // lines that are not yet written
	pauses  int
	ended   bool
	// cutShort words why a run has unfinished trials, if it has.
	cutShort string

	began, logged time.Time
	trials        map[string]int // planned, by scenario id
	total, done   int
	tally         reports.Tally
	alerts        int
	running       map[trialKey]*activity
	started       int
	announced     map[question]bool

	drawn  int // lines of the live area that are on the screen
	frame  int
	redraw *time.Timer
}

type trialKey struct {
	scenario string
	index    int
}

type question struct{ scenario, policy string }

// New returns a printer that writes to w.
func New(w io.Writer, options Options) *Printer {
	return &Printer{
		w: w, pending: page{Options: options}, cutShort: interrupted, began: time.Now(), logged: time.Now(),
		trials: map[string]int{}, running: map[trialKey]*activity{}, announced: map[question]bool{},
	}
}

// update makes a change under the lock, and writes the lines that it added.
func (p *Printer) update(change func(out *page)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.pending)
	if p.pending.out.Len() > 0 {
		p.flush()
	}
}

// Begin announces the run. Done is the number of trials that finished before a resume.
func (p *Printer) Begin(m *record.Manifest, done int) {
	p.update(func(out *page) {
		p.began, p.done = time.Now(), done
		for _, s := range m.Scenarios {
			p.trials[s.ID] = s.Trials
			p.total += s.Trials
		}
		verb, trials := "Running ", prose.Count(p.total, "trial")
		if done > 0 {
			verb, trials = "Resuming ", fmt.Sprintf("%d of %s left", p.total-done, trials)
		}
		out.line(plain.of(verb), bold.of(m.Suite), plain.f(": %s, %s", prose.Count(len(m.Scenarios), "scenario"), trials), dim.f(" (seed %d)", m.Seed))
		if out.Live {
			p.redraw = time.AfterFunc(frameTime, p.tick)
		}
	})
}

// Started notes that a trial is running, for the first time or after a wait.
func (p *Printer) Started(scenarioID string, index int) {
	p.update(func(*page) {
		p.started++
		p.running[trialKey{scenarioID, index}] = &activity{name: p.name(scenarioID, index), order: p.started, since: time.Now()}
	})
}

// Waiting notes that a trial waits for a person to decide on a policy.
func (p *Printer) Waiting(scenarioID string, index int, policy string) {
	p.update(func(out *page) {
		if a := p.running[trialKey{scenarioID, index}]; a != nil {
			a.policy = policy
		}
		if q := (question{scenarioID, policy}); !out.Live && !p.announced[q] && len(p.announced) < mostLines {
			p.announced[q] = true
			out.line(spaces(width(p.counter())), yellow.of("waiting "), plain.f("%s: a person is deciding on %s", scenarioID, policy))
		}
	})
}

// Finished counts a judged trial. It keeps nothing of it.
func (p *Printer) Finished(t *record.Trial) {
	p.update(func(out *page) {
		delete(p.running, trialKey{t.Scenario, t.Index})
		p.done++
		p.tally.Add(t.Verdict)
		if !out.Live && p.total <= mostLines {
			p.trialLine(out, t)
			return
		}
		if t.Verdict != record.Passed {
			if p.alerts++; p.alerts <= mostAlerts {
				p.trialLine(out, t)
			} else if p.alerts == mostAlerts+1 {
				out.line(dim.of("More trials did not pass; from here they are only counted."))
			}
		}
		if !out.Live && (p.done*steps/p.total > (p.done-1)*steps/p.total || time.Since(p.logged) > silence) {
			p.logged = time.Now()
			out.line(append([]span{dim.of(p.counter())}, p.progress()...)...)
		}
	})
}

func (p *Printer) trialLine(out *page, t *record.Trial) {
	line := []span{styleOf(t.Verdict).of(pad(string(t.Verdict), 8)), plain.of(p.name(t.Scenario, t.Index))}
	if t.Verdict == record.Passed {
		line = append(line, dim.f(" (%s)", story.Millis(t.DurationMS)))
	} else if failure := reports.FailureOf(t); failure.Headline != "" {
		line = append(line, dim.of(": "+clip(failure.Headline, longestInBrief)))
	}
	if out.Live {
		out.clipped(out.liveColumns(), line...)
	} else {
		out.line(append([]span{dim.of(p.counter())}, line...)...)
	}
}

func (p *Printer) counter() string {
	return fmt.Sprintf("[%*d/%d] ", len(strconv.Itoa(p.total)), p.done, p.total)
}

func (p *Printer) name(scenarioID string, index int) string {
	if p.trials[scenarioID] > 1 {
		return fmt.Sprintf("%s #%d", scenarioID, index)
	}
	return scenarioID
}

// progress counts the trials that this printer saw finish.
func (p *Printer) progress() []span {
	spans := []span{plain.f("%d passed", p.tally.Passed)}
	add := func(n int, verdict record.Verdict) {
		if n > 0 {
			spans = append(spans, plain.of(", "), styleOf(verdict).f("%d %s", n, verdict))
		}
	}
	add(p.tally.Failed, record.Failed)
	add(p.tally.Error, record.Error)
	add(p.tally.Blocked, record.Blocked)
	return append(spans, dim.f(" (%s)", time.Since(p.began).Truncate(time.Second)))
}

// Note prints a warning or a remark, which may have several lines.
func (p *Printer) Note(text string) {
	p.update(func(out *page) {
		for _, line := range linesOf(text) {
			out.line(yellow.of(line))
		}
	})
}

// StopEarly notes that no more trials will start, on purpose, and why.
func (p *Printer) StopEarly(why string) {
	p.update(func(out *page) {
		if p.cutShort = "stopped early"; p.done < p.total {
			out.line(yellow.of("Stopping early: " + why))
		}
	})
}

// Pause clears the live area and holds all output back until resume is called.
// The other methods go on returning at once.
func (p *Printer) Pause() (resume func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.write(p.erase())
	p.pauses++
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.pauses--
		p.flush()
	})
}

// End prints the failures, the waivers, the matrix and the verdict of the run
// in dir. It does not wait for a pause to end: an interrupt may cut a prompt short.
func (p *Printer) End(s *reports.Summary, dir string) {
	if p.BeforeEnd != nil {
		p.BeforeEnd(s)
	}
	p.update(func(out *page) {
		p.ended = true
		if p.redraw != nil {
			p.redraw.Stop()
		}
		out.end(s, dir, time.Since(p.began), p.cutShort)
	})
}
