package terminal

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/preflight/preflight/engine/record"
)

// Options say what the output can show.
type Options struct {
	Color bool
	// Live redraws the progress in place.
	Live bool
	// Width is the number of columns. With 0, nothing is wrapped.
	Width int
}

// A style is the parameter of an SGR escape.
type style string

const (
	plain   style = ""
	bold    style = "1"
	dim     style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	magenta style = "35"
	cyan    style = "36"
)

func (s style) bold() style { return bold + ";" + s }

func styleOf(verdict record.Verdict) style {
	switch verdict {
	case record.Passed:
		return green
	case record.Failed:
		return red
	case record.Blocked:
		return yellow
	case record.Skipped:
		return dim
	}
	return magenta
}

// A span is text in one style. Its text is not yet safe to print.
type span struct {
	style style
	text  string
}

func (s style) of(text string) span { return span{s, text} }

func (s style) f(format string, args ...any) span { return span{s, fmt.Sprintf(format, args...)} }

func spaces(n int) span { return plain.of(strings.Repeat(" ", n)) }

// paint is the only way from a span to the output, so that all text is cleaned.
func (o Options) paint(s span) string {
	text := Clean(s.text)
	if !o.Color || s.style == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s.style) + "m" + text + "\x1b[0m"
}

// A page is output that is being put together.
type page struct {
	Options
	out bytes.Buffer
	// quoted holds the messages that the account of a trial has printed, to print each once.
	quoted map[*record.Message]bool
}

// line writes the spans whole, however wide they are.
func (p *page) line(spans ...span) {
	var line strings.Builder
	for _, s := range spans {
		line.WriteString(p.paint(s))
	}
	p.out.WriteString(strings.TrimRight(line.String(), " "))
	p.out.WriteByte('\n')
}

// clipped writes as much of the spans as fits in the columns.
func (p *page) clipped(columns int, spans ...span) {
	var kept []span
	for _, s := range spans {
		if columns > 0 {
			kept = append(kept, span{s.style, clip(s.text, columns)})
			columns -= width(s.text)
		}
	}
	p.line(kept...)
}

// wrapped writes the lead and then the spans, going on under the first of them.
func (p *page) wrapped(lead []span, spans ...span) {
	const narrowest = 20
	indent := 0
	for _, s := range lead {
		indent += width(s.text)
	}
	line := append([]span{}, lead...)
	if p.Width <= 0 {
		p.line(append(line, spans...)...)
		return
	}
	room := max(narrowest, p.Width-indent)
	left := room
	for _, s := range spans {
		for text := Clean(s.text); text != ""; {
			head := fitting(text, left, room)
			line, left, text = append(line, span{s.style, head}), left-width(head), text[len(head):]
			if text != "" {
				p.line(line...)
				line, left, text = []span{spaces(indent)}, room, strings.TrimLeft(text, " ")
			}
		}
	}
	p.line(line...)
}

// fitting returns the start of text that fits in what is left of a line. It
// breaks a word only if that word would not fit on a line of its own.
func fitting(text string, left, room int) string {
	head := displaywidth.TruncateString(text, left, "")
	if len(head) == len(text) || text[len(head)] == ' ' {
		return head
	}
	start := strings.LastIndexByte(head, ' ') + 1
	if word, _, _ := strings.Cut(text[start:], " "); displaywidth.String(word) > room || start == 0 && left == room {
		return head
	}
	return head[:start]
}

func (p *page) indented(indent int, spans ...span) { p.wrapped([]span{spaces(indent)}, spans...) }

// heading opens a section with a blank line and a title.
func (p *page) heading(title string) {
	p.line()
	p.line(bold.of(title))
}

// columns is the width at which to cut lines that must not wrap.
func (p *page) columns() int {
	const unlimited = 200
	if p.Width <= 0 {
		return unlimited
	}
	return p.Width
}

// gutter sets a program's output apart, so that it cannot pass for Preflight's own.
func gutter(indent int) []span { return []span{spaces(indent), dim.of("│ ")} }

func linesOf(text string) []string {
	if text = strings.TrimRight(text, " \r\n"); text == "" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}
