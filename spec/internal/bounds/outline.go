// Package bounds keeps a suite's text and values within limits. HCL's parser
// and evaluator have none: they recurse and allocate for as long as they are asked to.
package bounds

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/hashicorp/hcl/v2"
)

const (
	// maxDepth is how far blocks, brackets, templates and data may nest.
	maxDepth = 100
	// maxOperators bounds a chain such as !!!x or a[0][0], each link of which is a level to HCL.
	maxOperators = 10_000
)

// An Item is one block or attribute at the top of a file, with the comments before it.
type Item struct {
	Word       []byte // the block's type or the attribute's name
	Start, End int
}

// Outline splits HCL into its top-level items without parsing it, and refuses
// what is nested too deeply to parse. If a quote is left open, the last item ends with its line.
func Outline(text []byte, filename string) ([]Item, *hcl.Diagnostic) {
	s := &scanner{text: text, filename: filename, open: []frame{{}}}
	s.scan()
	return s.items, s.refusal
}

// Template refuses a template that is nested too deeply to parse.
func Template(text []byte, filename string) *hcl.Diagnostic {
	s := &scanner{text: text, filename: filename, open: []frame{{kind: 't'}}}
	s.scan()
	return s.refusal
}

// A frame is something that has been opened and not closed.
type frame struct {
	kind       byte   // a bracket, '$' for an interpolation, '"', 'h' for a heredoc, 't' for a template file
	marker     []byte // ends the heredoc
	operators  int
	directives int // %{if} and %{for} that are open in this text
}

type scanner struct {
	text             []byte
	filename         string
	at               int
	open             []frame
	operators, depth int
	item             Item
	items            []Item
	refusal          *hcl.Diagnostic
}

func (s *scanner) scan() {
	for s.at < len(s.text) {
		from := s.at
		switch top := &s.open[len(s.open)-1]; top.kind {
		case '"', 'h', 't':
			if !s.inText(top) {
				s.endItem()
				return
			}
		default:
			s.inCode(top)
		}
		if s.depth > maxDepth {
			s.refuse(from, fmt.Sprintf("this is nested more than %d deep", maxDepth), "Close a bracket that was left open, or flatten the value.")
		} else if s.operators > maxOperators {
			s.refuse(from, fmt.Sprintf("this expression has more than %d operators", maxOperators), "Use a list and a function such as sum or anytrue.")
		}
	}
	s.endItem()
}

func (s *scanner) refuse(at int, summary, detail string) {
	start := hcl.Pos{Line: 1 + bytes.Count(s.text[:at], []byte("\n")), Column: at - bytes.LastIndexByte(s.text[:at], '\n'), Byte: at}
	s.refusal = &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &hcl.Range{Filename: s.filename, Start: start, End: start}}
	s.at = len(s.text)
}

func (s *scanner) endItem() {
	s.item.End = min(s.at, len(s.text))
	if s.item.End > s.item.Start {
		s.items = append(s.items, s.item)
	}
	s.item = Item{Start: s.at}
}

func (s *scanner) push(f frame) { s.open, s.depth = append(s.open, f), s.depth+1 }

func (s *scanner) pop() {
	if last := len(s.open) - 1; last > 0 {
		s.operators, s.depth = s.operators-s.open[last].operators, s.depth-1-s.open[last].directives
		s.open = s.open[:last]
	}
}

func (s *scanner) takes(prefix string) bool {
	ok := len(s.text)-s.at >= len(prefix) && string(s.text[s.at:s.at+len(prefix)]) == prefix
	if ok {
		s.at += len(prefix)
	}
	return ok
}

func (s *scanner) line() []byte {
	line, _, _ := bytes.Cut(s.text[s.at:], []byte("\n"))
	return line
}

const bom = "\ufeff"

var heredoc = regexp.MustCompile(`^<-?([\pL_][\pL\pN\pM_-]*)([ \t]*)\r?\n`)

func (s *scanner) inCode(top *frame) {
	from, c := s.at, s.text[s.at]
	s.at++
	switch {
	case c == ' ':
	case c == bom[0] && s.takes(bom[1:]):
		// HCL would skip one that begins an item, and the item would not be the block that its Word says.
		s.refuse(from, "there is a byte order mark inside this file", "Joining files leaves these. Delete the invisible character here.")
	case isLetter(c):
		for s.at < len(s.text) && (isLetter(s.text[s.at]) || s.text[s.at] == '-' || s.text[s.at]-'0' < 10) {
			s.at++
		}
		if s.item.Word == nil {
			s.item.Word = s.text[from:s.at]
		}
	case c == '#', c == '/' && s.takes("/"):
		s.at += len(s.line())
	case c == '/' && s.takes("*"):
		if end := bytes.Index(s.text[s.at:], []byte("*/")); end >= 0 {
			s.at += end + 2
		} else {
			s.text = s.text[:s.at] // HCL will report it, and what follows was meant as a comment
		}
	case c == ',', c == '\n' && (top.kind == 0 || top.kind == '{'):
		s.operators, top.operators = s.operators-top.operators, 0
		if c == '\n' && top.kind == 0 && s.item.Word != nil {
			s.endItem()
		}
	case c == '"', c == '{', c == '(':
		s.push(frame{kind: c})
	case c == '[':
		s.operators, top.operators = s.operators+1, top.operators+1
		s.push(frame{kind: c})
	case c == '}', c == ']' && top.kind == '[', c == ')' && top.kind == '(':
		s.pop()
	case c == '<' && heredoc.Match(s.text[s.at:]):
		match := heredoc.FindSubmatch(s.text[s.at:])
		s.at += len(match[0])
		if len(match[2]) > 0 {
			s.refuse(from, "there is a space after this heredoc's marker", "Remove it: the marker must end its line.")
		}
		s.push(frame{kind: 'h', marker: match[1]})
	case bytes.IndexByte([]byte("!-+*/%?&|<>=."), c) >= 0:
		s.operators, top.operators = s.operators+1, top.operators+1
	}
}

func isLetter(c byte) bool { return c|0x20-'a' < 26 || c == '_' || c >= 0x80 }

var directive = regexp.MustCompile(`^~?\s*(end)?(?:if|for)\b`)

// inText reports false at the end of a line that leaves a quote open.
func (s *scanner) inText(top *frame) bool {
	if top.kind == 'h' && s.text[s.at-1] == '\n' {
		if line := s.line(); bytes.Equal(bytes.TrimSpace(line), top.marker) {
			s.at += len(line)
			s.pop()
			return true
		}
	}
	c := s.text[s.at]
	s.at++
	switch {
	case c == '$' && s.takes("${"), c == '%' && s.takes("%{"):
	case c == '$' && s.takes("{"):
		s.push(frame{kind: '$'})
	case c == '%' && s.takes("{"):
		if match := directive.FindSubmatch(s.text[s.at:]); match != nil && match[1] == nil {
			top.directives, s.depth = top.directives+1, s.depth+1
		} else if match != nil && top.directives > 0 {
			top.directives, s.depth = top.directives-1, s.depth-1
		}
		s.push(frame{kind: '$'})
	case top.kind != '"':
	case c == '\\':
		_ = s.takes(`"`) || s.takes(`\`)
	case c == '"':
		s.pop()
	case c == '\n':
		return false
	}
	return true
}
