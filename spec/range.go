package spec

import (
	"bytes"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
)

// A Range is a stretch of a file, as an editor would select it. End is just past it.
type Range struct {
	Filename string   `json:"filename"`
	Start    Position `json:"start"`
	End      Position `json:"end"`
}

// A Position counts lines and characters from 1.
// It has no offset in bytes, which would depend on the file's encoding and line endings.
type Position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

// rangeOf trusts only the first line and the bytes, which are all that narrowing a range keeps right.
func (s sources) rangeOf(r hcl.Range) Range {
	text := s[r.Filename]
	from := min(r.Start.Byte, len(text))
	to := max(from, min(r.End.Byte, len(text)-1)) // the last line break is not the file's own
	column := func(at int) int { return utf8.RuneCount(text[bytes.LastIndexByte(text[:at], '\n')+1:at]) + 1 }
	return Range{r.Filename, Position{r.Start.Line, column(from)}, Position{r.Start.Line + bytes.Count(text[from:to], []byte("\n")), column(to)}}
}
