package cassette

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/preflight/preflight/engine/internal/model"
)

// maxKept bounds the bytes of the answers. Past it no more are kept, so the first runs' stay.
const maxKept = 128 << 20

// Answers is a cassette that many trials share, in memory only: a model is not asked what it has answered before.
// The zero value is ready.
type Answers struct {
	paid, recalled atomic.Int64
	stopped        atomic.Bool
	// vendorRemembers says that requests refer to history at the vendor, where one trial's values cannot be changed for another's.
	vendorRemembers atomic.Bool

	mu   sync.Mutex
	kept map[question]*answer
	size int
}

// A question is a request, and how often its trial has sent it. One that asks again wants another answer.
type question struct {
	request [sha256.Size]byte
	nth     int
}

type answer struct {
	settled           chan struct{}
	contentType, body string // empty if it was not kept
}

// Stop has every later request go to the model.
func (a *Answers) Stop() { a.stopped.Store(true) }

// Counts returns how many requests have gone to a model, and how many were answered from memory.
func (a *Answers) Counts() (paid, recalled int) { return int(a.paid.Load()), int(a.recalled.Load()) }

// Transport returns one trial's way to a model. Own are the values that differ from trial to trial, by name.
func (a *Answers) Transport(own map[string]string, real http.RoundTripper) http.RoundTripper {
	return &asker{answers: a, own: ownValues(own), began: time.Now(), real: real, sent: map[[sha256.Size]byte]int{}}
}

// claim returns the kept answer, or an unsettled one that the caller must settle. It waits for a trial that is asking the same.
func (a *Answers) claim(ctx context.Context, q question) (*answer, error) {
	for {
		a.mu.Lock()
		found, known := a.kept[q]
		if !known {
			if a.kept == nil {
				a.kept = map[question]*answer{}
			}
			found = &answer{settled: make(chan struct{})}
			a.kept[q] = found
		}
		a.mu.Unlock()
		if !known {
			return found, nil
		}
		select {
		case <-found.settled:
			if found.body != "" {
				return found, nil
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// settle takes an empty body for an answer that must not be given again.
func (a *Answers) settle(q question, contentType, body string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	claimed := a.kept[q]
	if body != "" && a.size+len(body) <= maxKept {
		claimed.contentType, claimed.body, a.size = contentType, body, a.size+len(body)
	} else {
		delete(a.kept, q)
	}
	close(claimed.settled)
}

type asker struct {
	answers *Answers
	own     []mask
	began   time.Time
	real    http.RoundTripper
	sent    map[[sha256.Size]byte]int // under the lock of answers
}

func (t *asker) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodPost || !slices.Contains([]string{"completions", "responses", "messages", "embeddings"}, path.Base(r.URL.Path)) {
		return t.real.RoundTrip(r)
	}
	r, body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	prompt := model.ReadPrompt(body)
	if t.answers.stopped.Load() || prompt.ChangesVendor {
		t.answers.paid.Add(1)
		return t.real.RoundTrip(r)
	}
	text, masks := t.mask(prompt)
	q := t.question(r.URL.String() + " " + text)
	found, err := t.answers.claim(r.Context(), q)
	if err != nil {
		return nil, err
	} else if found.body == "" {
		return t.ask(r, q, masks)
	}
	t.answers.recalled.Add(1)
	_, reveal := replacers(masks)
	return &http.Response{
		StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {found.contentType}, model.RecalledHeader: {"true"}},
		Body: io.NopCloser(strings.NewReader(reveal.Replace(found.body))), ContentLength: -1, Request: r,
	}, nil
}

// mask renames what differs from trial to trial and means nothing by itself. Every other difference stays.
func (t *asker) mask(prompt model.Prompt) (string, []mask) {
	if prompt.RefersToVendor {
		t.answers.vendorRemembers.Store(true)
	}
	if t.answers.vendorRemembers.Load() {
		return maskMatches(prompt.Text, nil, t.isNow)
	}
	masks := slices.Clone(t.own)
	for i, id := range prompt.CallIDs {
		if len(id) >= shortestID {
			masks = append(masks, mask{id, fmt.Sprintf("[trial:call %d]", i)})
		}
	}
	hide, _ := replacers(masks)
	return maskMatches(hide.Replace(prompt.Text), masks, func(value string) bool { return isUUID(value) || t.isNow(value) })
}

func (t *asker) isNow(value string) bool { return isTimeBetween(value, t.began, time.Now()) }

func (t *asker) question(request string) question {
	sum := sha256.Sum256([]byte(request))
	t.answers.mu.Lock()
	defer t.answers.mu.Unlock()
	t.sent[sum]++
	return question{sum, t.sent[sum]}
}

func (t *asker) ask(r *http.Request, q question, masks []mask) (*http.Response, error) {
	t.answers.paid.Add(1)
	response, err := t.real.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusOK {
		t.answers.settle(q, "", "")
		return response, err
	}
	contentType := response.Header.Get("Content-Type")
	response.Body = &recorder{ReadCloser: response.Body, done: func(body string, _ bool) {
		t.answers.settle(q, contentType, reusable(body, contentType, masks))
	}}
	return response, nil
}

// reusable returns the answer as another trial can be given it, or nothing.
func reusable(body, contentType string, masks []mask) string {
	if !model.IsWhole([]byte(body), contentType) {
		return ""
	}
	values := make([]string, len(masks))
	for i, m := range masks {
		values[i] = m.value
	}
	hide, _ := replacers(masks)
	masked := hide.Replace(string(model.Unsplit([]byte(body), contentType, values)))
	if masked != body && strings.Contains(body, `"signature"`) {
		return "" // Anthropic refuses thinking that was changed after it was signed
	}
	return masked
}
