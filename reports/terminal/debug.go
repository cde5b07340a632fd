package terminal

import (
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/story"
)

// Call prints a call of a trial that is under way.
func (p *Printer) Call(c *record.Call) {
	p.update(func(out *page) {
		callView{page: out, trial: &record.Trial{}, indent: 2, longest: longestInFull}.call(nil, c)
	})
}

// Said prints a message of a trial that is under way.
func (p *Printer) Said(m record.Message) {
	p.update(func(out *page) {
		out.wrapped([]span{cyan.f("%s said ", m.Role)}, spansOf(story.Said(m), longestInFull)...)
	})
}

// Output prints a line of the agent's.
func (p *Printer) Output(line string) {
	p.update(func(out *page) { out.line(append(gutter(0), plain.of(line))...) })
}

// Plain prints lines as they are, so that they can be copied.
func (p *Printer) Plain(text string) {
	p.update(func(out *page) {
		for _, line := range linesOf(text) {
			out.line(plain.of(line))
		}
	})
}
