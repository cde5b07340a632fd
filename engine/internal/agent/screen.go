package agent

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/engine/record"
)

// A screen is what a chat has printed since the user's last message. Its words are on stdout, and its prompt on either stream.
type screen struct {
	prompt         *regexp.Regexp
	stdout, stderr stream
	changed        chan struct{}
	// echo is the line that a terminal shows again as it is typed.
	echo string
	// printed is all the stdout that has been taken, less those echoes.
	printed strings.Builder
}

func newScreen(prompt *regexp.Regexp) *screen {
	changed := make(chan struct{}, 1)
	return &screen{prompt: prompt, changed: changed, stdout: stream{room: record.MaxOutput, changed: changed}, stderr: stream{changed: changed}}
}

func (s *screen) showsPrompt() bool {
	return s.prompt.MatchString(plainText(s.withoutEcho(s.stdout.end()))) || s.prompt.MatchString(plainText(s.stderr.end()))
}

// take returns the agent's words, and clears the screen.
func (s *screen) take() string {
	s.stderr.take()
	printed := s.withoutEcho(s.stdout.take())
	s.echo = ""
	if s.printed.Len() < record.MaxOutput {
		s.printed.Write(printed)
	}
	words := plainText(printed)
	if found := s.prompt.FindAllStringIndex(words, -1); found != nil {
		last := found[len(found)-1]
		words = words[:last[0]] + words[last[1]:]
	}
	return words
}

// withoutEcho drops a first line that is the typed one and no more, but for the prompt that a line editor draws again.
func (s *screen) withoutEcho(printed []byte) []byte {
	if s.echo == "" {
		return printed
	}
	first, _, _ := bytes.Cut(printed, []byte("\n"))
	before, echoed := strings.CutSuffix(strings.TrimSpace(plainText(first)), strings.TrimSpace(s.echo))
	if echoed && (before == "" || s.prompt.MatchString(before) || s.prompt.MatchString("\n"+before)) {
		return printed[len(first):]
	}
	return printed
}

// overwritten matches the part of a line that a carriage return writes over.
var overwritten = regexp.MustCompile(`(?m)^.*\r([^\r\n])`)

// plainText returns output as a person would read it.
func plainText(printed []byte) string {
	text := overwritten.ReplaceAllString(user.WithoutEscapes(string(printed)), "$1")
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\r", ""), "\uFFFD")
}

// A stream keeps the start of what is written, up to its room, and the end.
type stream struct {
	room    int
	changed chan<- struct{}

	mu         sync.Mutex
	text, tail []byte
}

func (s *stream) Write(data []byte) (int, error) {
	const longestTail = 8 << 10
	s.mu.Lock()
	s.text = append(s.text, data[:min(len(data), s.room-len(s.text))]...)
	s.tail = append(s.tail, data...)
	s.tail = s.tail[max(0, len(s.tail)-longestTail):]
	s.mu.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (s *stream) end() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tail
}

func (s *stream) take() (text []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, s.text, s.tail = s.text, nil, nil
	return text
}
