// Package cassette saves what a trial's model and real tools answered, and gives those answers again.
package cassette

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// format is the version of a cassette file.
const format = 1

type file struct {
	Format    int         `json:"format"`
	Scenario  string      `json:"scenario"`
	Exchanges []*exchange `json:"exchanges"`
}

// An exchange is one request and its answer, with secrets and the trial's own values masked.
type exchange struct {
	To      string `json:"to"` // "model", "user's model", "judge's model" or "tool NAME"
	Request string `json:"request"`
	// Answer is a real tool's, as the gateway was given it.
	Answer   string            `json:"answer,omitempty"`
	Protocol string            `json:"protocol,omitempty"`
	Status   int               `json:"status,omitempty"`
	Header   map[string]string `json:"header,omitempty"`
	Body     string            `json:"body,omitempty"`
	Cut      bool              `json:"cut,omitempty"` // the body did not reach its end

	used bool
}

// Config says which trial a tape is for.
type Config struct {
	Dir            string
	Name, Scenario string // the scenario's name and id
	Index          int
	Redactor       *record.Redactor
	// Reveal puts secrets back, so that an agent which leaks one does so in the replay too.
	Reveal *strings.Replacer
	// Own are the values that differ from trial to trial, by name.
	Own map[string]string
}

// A Tape is one trial's cassette, being recorded or replayed.
type Tape struct {
	config       Config
	replaying    bool
	hide, reveal *strings.Replacer

	mu        sync.Mutex
	exchanges []*exchange
	problems  []error
}

// Record begins an empty tape.
func Record(config Config) *Tape {
	hide, reveal := replacers(ownValues(config.Own))
	return &Tape{config: config, hide: hide, reveal: reveal}
}

// Replay opens the trial's tape or, for a trial beyond those recorded, the scenario's first.
func Replay(config Config) (*Tape, error) {
	t := Record(config)
	var saved file
	err := Read(t.path(config.Index), &saved)
	if errors.Is(err, fs.ErrNotExist) {
		err = Read(t.path(1), &saved)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s has no cassette for this scenario; make one with --record %[1]s", config.Dir)
	case err != nil:
		return nil, err
	case saved.Format != format:
		return nil, fmt.Errorf("the cassette has format %d and this Preflight reads format %d; upgrade Preflight", saved.Format, format)
	}
	t.replaying, t.exchanges = true, saved.Exchanges
	return t, nil
}

func (t *Tape) path(index int) string {
	id := sha256.Sum256([]byte(t.config.Scenario))
	return filepath.Join(t.config.Dir, fmt.Sprintf("%s-%x.%d.json", t.config.Redactor.String(t.config.Name), id[:4], index))
}

func (t *Tape) mask(text string) string { return t.config.Redactor.String(t.hide.Replace(text)) }

func (t *Tape) unmask(text string) string { return t.reveal.Replace(t.config.Reveal.Replace(text)) }

// Problems returns what went wrong with the tape.
func (t *Tape) Problems() []error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.problems
}

// Save writes a recording. An earlier cassette is kept in its place if the trial broke off, or if
// the recording is empty: that is what an agent leaves that dies at start-up, however it is judged.
func (t *Tape) Save(brokeOff bool) (keptEarlier bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.replaying || len(t.problems) > 0 {
		return false, nil
	}
	path := t.path(t.config.Index)
	if earlier := new(file); (brokeOff || len(t.exchanges) == 0) && Read(path, earlier) == nil && len(earlier.Exchanges) > 0 {
		return true, nil
	}
	return false, Write(path, file{format, t.config.Scenario, t.exchanges})
}

// add keeps the exchanges in the order that they began.
func (t *Tape) add(to, request string) *exchange {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := &exchange{To: to, Request: t.mask(request)}
	t.exchanges = append(t.exchanges, e)
	return e
}

// A Departure is a request that the cassette does not hold.
type Departure struct{ message string }

func (d *Departure) Error() string { return d.message }

// find returns the first unused exchange with the same request. Order is not
// compared, so parallel calls may arrive either way round.
func (t *Tape) find(to, request string) (*exchange, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	request = t.mask(request)
	var next *exchange
	for _, e := range t.exchanges {
		if e.used || e.To != to {
			continue
		}
		if e.Request == request {
			e.used = true
			return e, nil
		}
		if next == nil {
			next = e
		}
	}
	how := "is one more than was recorded"
	if next != nil {
		sent, recorded := firstDifference(request, next.Request)
		how = fmt.Sprintf("has `%s` where the recording has `%s`", sent, recorded)
	}
	return nil, &Departure{fmt.Sprintf("the agent departed from its cassette: a request to the %s %s; if that is intended, record again with --record", to, how)}
}

func firstDifference(a, b string) (string, string) {
	const before, after = 40, 60
	at := 0
	for at < len(a) && at < len(b) && a[at] == b[at] {
		at++
	}
	around := func(s string) string { return strings.ToValidUTF8(s[max(0, at-before):min(len(s), at+after)], "") }
	return around(a), around(b)
}

func (t *Tape) trouble(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.problems) == 0 { // the rest follow from the first
		t.problems = append(t.problems, err)
	}
}

// Read reads a JSON file of a cassette folder.
func Read(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		err = jsonvalue.Unmarshal(data, value)
	}
	if err != nil {
		return fmt.Errorf("the cassette %s is damaged: %w; record it again with --record", path, err)
	}
	return nil
}

// Write replaces a JSON file of a cassette folder, whole or not at all.
func Write(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("cannot save the cassette: %w; give --record a folder that can be written", err)
	}
	return (&record.Folder{Dir: filepath.Dir(path)}).WriteFile(filepath.Base(path), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}
