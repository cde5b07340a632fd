package cassette

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/preflight/preflight/engine/internal/model"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

type api struct {
	*Tape
	to   string
	real http.RoundTripper
}

// Model puts the tape before the model's API, which a replay never calls.
func (t *Tape) Model(real http.RoundTripper) http.RoundTripper { return api{t, "model", real} }

// OwnModel is Model for one of Preflight's own.
func (t *Tape) OwnModel(role record.OwnRole, real http.RoundTripper) http.RoundTripper {
	return api{t, string(role) + "'s model", real}
}

func (t api) RoundTrip(r *http.Request) (*http.Response, error) {
	r, body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	// Headers change with each retry, and the base URL from one machine to the next.
	request := r.Method + " " + path.Base(r.URL.Path) + " " + canonical(body)
	if t.replaying {
		return t.replay(r, request)
	}
	e := t.add(t.to, request)
	response, err := t.real.RoundTrip(r)
	if err == nil {
		response.Body = &recorder{ReadCloser: response.Body, done: func(body string, cut bool) { t.keep(e, response, body, cut) }}
	}
	return response, err
}

// readBody returns a request's body, and a copy of the request that can still be sent.
func readBody(r *http.Request) (again *http.Request, body []byte, err error) {
	if r.Body != nil {
		body, err = io.ReadAll(r.Body)
		err = errors.Join(err, r.Body.Close())
	}
	again = r.Clone(r.Context())
	again.Body = http.NoBody
	if len(body) > 0 {
		again.Body = io.NopCloser(bytes.NewReader(body))
	}
	return again, body, err
}

func canonical(body []byte) string {
	var value any
	if jsonvalue.Unmarshal(body, &value) == nil {
		body, _ = json.Marshal(value)
	}
	return string(body)
}

func (t api) replay(r *http.Request, request string) (*http.Response, error) {
	e, err := t.find(t.to, request)
	if err != nil {
		t.trouble(err)
		return nil, err
	} else if e.Status == 0 {
		return nil, errors.New("it gave no answer when this was recorded")
	}
	var body io.Reader = strings.NewReader(t.unmask(e.Body))
	if e.Cut {
		body = io.MultiReader(body, cutOff{})
	}
	response := &http.Response{StatusCode: e.Status, Header: http.Header{}, Body: io.NopCloser(body), ContentLength: -1, Request: r}
	for name, value := range e.Header {
		response.Header.Set(name, value)
	}
	return response, nil
}

type cutOff struct{}

func (cutOff) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

// A recorder copies an answer as it streams by.
type recorder struct {
	io.ReadCloser
	done  func(body string, cut bool)
	seen  bytes.Buffer
	saved sync.Once
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.seen.Write(p[:n])
	if err != nil {
		r.save(!errors.Is(err, io.EOF))
	}
	return n, err
}

func (r *recorder) Close() error {
	r.save(true)
	return r.ReadCloser.Close()
}

func (r *recorder) save(cut bool) {
	r.saved.Do(func() { r.done(r.seen.String(), cut) })
}

func (t *Tape) keep(e *exchange, response *http.Response, body string, cut bool) {
	body = t.mask(body)
	if leaks := t.config.Redactor.Leaks(model.Spelled(body)); len(leaks) > 0 {
		t.trouble(fmt.Errorf("no cassette was saved: the model streamed the secret %s in pieces that cannot be redacted; keep it out of the prompt", leaks[0].Secret))
	}
	header := map[string]string{}
	for _, name := range []string{"Content-Type", "Retry-After", "X-Should-Retry"} {
		if value := response.Header.Get(name); value != "" {
			header[name] = value
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	e.Status, e.Header, e.Body, e.Cut = response.StatusCode, header, body, cut
}
