package spec

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/preflight/preflight/spec/internal/suggest"
)

// A Diagnostic is one mistake in a suite.
type Diagnostic struct {
	Warning bool
	Summary string
	Detail  string
	Source  Source // zero if the mistake has no place in a file
	// Column and Width, in characters from 1, are the part of the line at fault.
	Column, Width int
	Range         Range // all that is at fault, which may be several lines
}

// Diagnostics are mistakes in the order of their places. As an error, it prints them all.
type Diagnostics []Diagnostic

func (ds Diagnostics) Error() string {
	texts := make([]string, len(ds))
	for i, d := range ds {
		texts[i] = d.String()
	}
	return strings.Join(texts, "\n\n")
}

// Severity is "error" or "warning".
func (d Diagnostic) Severity() string {
	if d.Warning {
		return "warning"
	}
	return "error"
}

// String prints the mistake as a compiler would, with its line underlined.
func (d Diagnostic) String() string {
	var b strings.Builder
	if d.Source.File != "" {
		fmt.Fprintf(&b, "%s:%d:%d: ", printable(d.Source.File), d.Source.Line, d.Column)
	}
	fmt.Fprintf(&b, "%s: %s", d.Severity(), printable(d.Summary))
	if strings.TrimSpace(d.Source.Text) != "" {
		const lead, most = 60, 160
		line := []rune(printable(d.Source.Text))
		skip := min(max(0, d.Column-1-lead), max(0, len(line)-most))
		line = line[skip:min(len(line), skip+most)]
		indent := d.Column - 1 - skip
		fmt.Fprintf(&b, "\n%5d | %s\n      | %s%s", d.Source.Line, string(line),
			strings.Repeat(" ", indent), strings.Repeat("^", max(1, min(d.Width, len(line)-indent))))
	}
	for line := range strings.Lines(d.Detail) {
		b.WriteString("\n  " + strings.TrimRight(printable(line), " "))
	}
	return b.String()
}

// printable keeps a file's control characters away from the terminal, and its columns in place.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// sources holds the text of each file that was parsed.
type sources map[string][]byte

func (s sources) lineAt(r hcl.Range) (line []byte, offset int) {
	text := s[r.Filename]
	at := min(r.Start.Byte, len(text))
	start := bytes.LastIndexByte(text[:at], '\n') + 1
	line, _, _ = bytes.Cut(text[start:], []byte("\n"))
	return line, at - start
}

func (s sources) source(r hcl.Range) Source {
	const most = 300
	line, _ := s.lineAt(r)
	line = bytes.TrimSpace(line)
	if len(line) > most {
		line = append(bytes.ToValidUTF8(line[:most], nil), "…"...)
	}
	return Source{File: r.Filename, Line: r.Start.Line, Text: string(line)}
}

// explain sorts HCL's diagnostics, drops those that each cell of a matrix repeats, and adds their lines.
func (s sources) explain(found hcl.Diagnostics) (errs, warnings Diagnostics) {
	seen := map[Diagnostic]bool{}
	var all Diagnostics
	for _, f := range found {
		d := Diagnostic{Warning: f.Severity == hcl.DiagWarning, Summary: f.Summary, Detail: f.Detail}
		if r := f.Subject; r != nil {
			line, offset := s.lineAt(*r)
			d.Source = Source{File: r.Filename, Line: r.Start.Line, Text: string(line)}
			d.Range = s.rangeOf(*r)
			d.Column = d.Range.Start.Column
			d.Width = utf8.RuneCount(line[offset:min(len(line), offset+max(0, r.End.Byte-r.Start.Byte))])
		}
		if !seen[d] {
			seen[d] = true
			all = append(all, d)
		}
	}
	slices.SortStableFunc(all, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Source.File, b.Source.File), a.Source.Line-b.Source.Line, a.Column-b.Column)
	})
	for _, d := range all {
		if d.Warning {
			warnings = append(warnings, d)
		} else {
			errs = append(errs, d)
		}
	}
	return errs, warnings
}

// Suggest returns a sentence that offers the nearest of the names to a misspelt one, or lists them.
func Suggest(given string, names []string) string { return suggest.Hint(given, names) }

// maxMistakes is more than anyone reads at once. Each may search every declared name for a hint, so loading stops there.
const maxMistakes = 100

// A tally counts distinct errors: each cell of a matrix repeats those of its block.
type tally struct {
	counted int // of the loader's diags
	seen    map[placedText]bool
	stopped bool
}

// enough reports whether there is no use in looking for more mistakes.
func (l *loader) enough() bool {
	t := &l.tally
	for ; t.counted < len(l.diags) && len(t.seen) < maxMistakes && !t.stopped; t.counted++ {
		if d := l.diags[t.counted]; d.Severity == hcl.DiagError {
			if t.seen == nil {
				t.seen = map[placedText]bool{}
			}
			t.seen[placedText{*cmp.Or(d.Subject, &hcl.Range{}), d.Summary}] = true
		}
	}
	return len(t.seen) == maxMistakes || t.stopped
}

// stop ends the search for mistakes at those found so far.
func (l *loader) stop() {
	l.enough()
	l.tally.stopped = true
}

// dropSurplus drops the diagnostics found after the limit, since stopping early causes false mistakes.
func (l *loader) dropSurplus() {
	if l.enough() {
		l.diags = l.diags[:l.tally.counted]
	}
	if len(l.tally.seen) == maxMistakes {
		l.failNowhere(fmt.Sprintf("only the first %d mistakes are shown", maxMistakes), "Mend these, and any others will appear.")
	}
}
