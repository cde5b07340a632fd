package github

import (
	"fmt"
	"io"
	"sync"
)

// Inert returns a writer that escapes workflow commands. The runner reads "::" at the start
// of a line, after any white space, and "##[" anywhere; the last character of each is escaped.
func Inert(w io.Writer) io.Writer { return &inert{w: w} }

type inert struct {
	mu     sync.Mutex
	w      io.Writer
	column int  // the visible characters of this line so far
	colon  bool // the latest is a colon
	hashes int  // how many of the latest are #
}

func (i *inert) Write(text []byte) (int, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	safe := make([]byte, 0, len(text))
	for _, c := range text {
		if c == ':' && i.colon && i.column == 1 || c == '[' && i.hashes >= 2 {
			safe = append(safe, escape(c)...)
		} else {
			safe = append(safe, c)
		}
		i.note(c)
	}
	if _, err := i.w.Write(safe); err != nil {
		return 0, err
	}
	return len(text), nil
}

func (i *inert) note(c byte) {
	switch {
	case c == '\n' || c == '\r':
		i.column, i.colon, i.hashes = 0, false, 0
	case c < ' ' || c > '~': // it may be white space to the runner, or nothing at all
	case c == ' ':
		i.colon, i.hashes = false, 0
	case c == '#':
		i.column, i.colon, i.hashes = i.column+1, false, i.hashes+1
	default:
		i.column, i.colon, i.hashes = i.column+1, c == ':', 0
	}
}

// escape writes a character so that a string in JSON or HCL keeps its value.
func escape(c byte) string { return fmt.Sprintf(`\u%04x`, c) }
