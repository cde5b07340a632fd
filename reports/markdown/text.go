package markdown

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/terminal"
)

// Untrusted text goes in code spans, since backslashes do not stop a code host from linking mentions and addresses.

// The most bytes of one text that are shown.
const (
	longestSpan     = 300
	longestSentence = 500
	longestBlock    = 5000
)

// ticks returns a run of backticks that the text does not hold.
func ticks(text string, least int) string {
	run := 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

func code(text string) string {
	if text = strings.TrimSpace(prose.Clip(terminal.Clean(text), longestSpan)); text == "" {
		return ""
	}
	mark := ticks(text, 1)
	if len(mark) > 1 {
		text = " " + text + " "
	}
	return mark + text + mark
}

func fenced(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		kept.WriteString(prose.Clip(strings.TrimSuffix(line, "\n"), longestSentence) + "\n")
	}
	lines := kept.String()
	if len(lines) > longestBlock {
		lines = prose.Clip(lines, longestBlock) + "\n(cut short; preflight show has the rest)\n"
	}
	mark := ticks(lines, 3)
	return mark + "text\n" + lines + mark + "\n"
}

var plainWord = regexp.MustCompile(`^\(?([A-Za-z]+(['-][a-z]+)*|\d{1,6}(\.\d+)?%?)\)?[.,:;]?$`)

// sentence keeps plain words as they are, and puts the others in code. It must not begin a line with a list's number.
func sentence(text string) string {
	words := strings.Fields(prose.Clip(terminal.Clean(text), longestSentence))
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = code(word)
		}
	}
	return strings.Join(words, " ")
}

// Parsers disagree on whether a backslash can escape the one that guards a pipe, so that pipe is spelt out.
var pipes = strings.NewReplacer(`\|`, `\\x7c`, `|`, `\|`)

func row(cells ...string) string {
	for i := range cells {
		cells[i] = pipes.Replace(cells[i])
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func header(titles ...string) string {
	return row(titles...) + strings.Repeat("| --- ", len(titles)) + "|\n"
}

// A section takes whole entries until its room is used up, and counts the rest.
type section struct {
	head    string
	room    int // bytes
	body    strings.Builder
	leftOut int
}

func titled(title string, room int) *section {
	return &section{head: "\n### " + title + "\n\n", room: room}
}

func table(title string, room int, columns ...string) *section {
	s := titled(title, room)
	s.head += header(columns...)
	return s
}

func (s *section) add(entry string) {
	if s.body.Len()+len(entry) > s.room {
		s.leftOut++
		return
	}
	s.body.WriteString(entry)
}

func (s *section) item(format string, args ...any) { s.add("- " + fmt.Sprintf(format, args...) + "\n") }

func (s *section) String() string {
	switch {
	case s.leftOut > 0:
		return fmt.Sprintf("%s%s\n_%d more left out here; see `report.html` or `report.json` in the run's folder._\n", s.head, &s.body, s.leftOut)
	case s.body.Len() > 0:
		return s.head + s.body.String()
	}
	return ""
}
