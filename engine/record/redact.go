package record

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"slices"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// A Redactor finds secrets in text, and replaces them by their names. The nil
// Redactor knows no secrets.
type Redactor struct {
	needles []needle
	// reach is the most bytes that one encoded secret can take up.
	reach int
}

// NewRedactor returns a redactor for secrets, given as name to value.
func NewRedactor(secrets map[string]string) *Redactor {
	r := &Redactor{needles: needlesFor(secrets)}
	if len(r.needles) == 0 {
		return nil
	}
	for _, n := range r.needles {
		r.reach = max(r.reach, 4*len(n.text)+16)
	}
	return r
}

// String returns the text with every secret replaced.
func (r *Redactor) String(text string) string {
	if r == nil {
		return text
	}
	data := []byte(text)
	if hits := r.find(data); len(hits) > 0 {
		return string(replace(data, hits))
	}
	return text
}

// Source is String for a suite's file. A number that stands outside any string becomes one, so that the file still parses.
func (r *Redactor) Source(text string) string {
	if r == nil {
		return text
	}
	var out []byte
	data, done, inString := []byte(text), 0, false
	for _, h := range r.find(data) {
		if h.from >= done {
			between := data[done:h.from]
			line := between[bytes.LastIndexByte(between, '\n')+1:]
			quotes := bytes.Count(line, []byte(`"`)) - bytes.Count(line, []byte(`\"`))
			inString = (inString && len(line) == len(between)) != (quotes%2 == 1)
			if isNumber := len(bytes.Trim(data[h.from:h.to], "0123456789.")) == 0; isNumber && !inString {
				out = append(append(out, bytes.TrimSuffix(between, []byte("-"))...), `"`+marker(h.secret)+`"`...)
			} else {
				out = append(append(out, between...), marker(h.secret)...)
			}
		}
		done = max(done, h.to)
	}
	return string(append(out, data[done:]...))
}

// TrimCut shortens the two sides of a cut, so that neither keeps a piece of a secret, which could not be recognised later.
func (r *Redactor) TrimCut(head, tail []byte) (safeHead, safeTail []byte) {
	if r == nil {
		return head, tail
	}
	end, start := max(0, len(head)-r.reach), min(len(tail), r.reach)
	for _, h := range slices.Backward(r.find(head)) {
		if h.from < end && end < h.to {
			end = h.from
		}
	}
	for _, h := range r.find(tail) {
		if h.from < start && start < h.to {
			start = h.to
		}
	}
	return head[:end], tail[start:]
}

// Value returns a JSON value with every secret replaced. It changes nothing in its argument.
func (r *Redactor) Value(value any) any {
	if r == nil {
		return value
	}
	switch v := value.(type) {
	case string:
		return r.String(v)
	case jsonvalue.Packed:
		return jsonvalue.Pack(r.Value(jsonvalue.Unpack(v)))
	case float64, json.Number:
		if text, _ := jsonvalue.NumberText(v); r.String(text) != text {
			return r.String(text)
		}
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = r.Value(item)
		}
		return items
	case map[string]string:
		fields := make(map[string]string, len(v))
		for name, field := range v {
			fields[r.String(name)] = r.String(field)
		}
		return fields
	case map[string]any:
		fields := make(map[string]any, len(v))
		for name, field := range v {
			fields[r.String(name)] = r.Value(field)
		}
		return fields
	}
	return value
}

// Struct redacts every text in the struct that pointer points to, so that a
// field added later is safe without anyone remembering it. Named string types
// are this package's own words, and are left alone.
func (r *Redactor) Struct(pointer any) {
	if r != nil {
		r.walk(reflect.ValueOf(pointer).Elem())
	}
}

func (r *Redactor) walk(v reflect.Value) {
	if !v.CanSet() || v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(r.String(v.String()))
		}
	case reflect.Interface, reflect.Map:
		v.Set(reflect.ValueOf(r.Value(v.Interface())))
	case reflect.Pointer:
		r.walk(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			r.walk(v.Field(i))
		}
	case reflect.Slice:
		// A slice may be shared with the suite or another trial.
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			r.walk(v.Index(i))
		}
	}
}

// Leaks returns the secrets in a JSON value, with Where left for the caller.
func (r *Redactor) Leaks(value any) []Leak {
	if r == nil {
		return nil
	}
	var leaks []Leak
	var visit func(any)
	visit = func(value any) {
		switch v := value.(type) {
		case string:
			leaks = addLeaks(leaks, r.find([]byte(v)))
		case jsonvalue.Packed:
			visit(jsonvalue.Unpack(v))
		case float64, json.Number:
			text, _ := jsonvalue.NumberText(v)
			visit(text)
		case []any:
			for _, item := range v {
				visit(item)
			}
		case map[string]any:
			for name, field := range v {
				visit(name)
				visit(field)
			}
		}
	}
	visit(value)
	return leaks
}

func addLeaks(leaks []Leak, hits []hit) []Leak {
	for _, h := range hits {
		if !slices.ContainsFunc(leaks, func(l Leak) bool { return l.Secret == h.secret }) {
			leaks = append(leaks, Leak{Secret: h.secret, Form: h.form})
		}
	}
	return leaks
}

// A Stream redacts text of any length on its way to a writer, however it is cut into writes.
type Stream struct {
	redactor *Redactor
	out      io.Writer
	held     []byte
	leaks    []Leak
}

// Stream returns a writer that passes redacted text on to out. Close it to pass on the last of it.
func (r *Redactor) Stream(out io.Writer) *Stream { return &Stream{redactor: r, out: out} }

func (s *Stream) Write(data []byte) (int, error) {
	if s.redactor == nil {
		return s.out.Write(data)
	}
	s.held = append(s.held, data...)
	if len(s.held) < 8*s.redactor.reach {
		return len(data), nil
	}
	return len(data), s.release(len(s.held) - s.redactor.reach)
}

// Close passes on what was held back in case a secret went on in the next write.
func (s *Stream) Close() error {
	if len(s.held) == 0 {
		return nil
	}
	return s.release(len(s.held))
}

// Leaks returns the secrets seen so far, with Where left for the caller.
func (s *Stream) Leaks() []Leak { return s.leaks }

func (s *Stream) release(upTo int) error {
	hits := s.redactor.find(s.held)
	for i, h := range hits {
		if h.from >= upTo {
			hits = hits[:i]
			break
		}
		upTo = max(upTo, h.to)
	}
	s.leaks = addLeaks(s.leaks, hits)
	_, err := s.out.Write(replace(s.held[:upTo], hits))
	s.held = s.held[:copy(s.held, s.held[upTo:])]
	return err
}

func replace(data []byte, hits []hit) []byte {
	if len(hits) == 0 {
		return data
	}
	var out []byte
	done := 0
	for _, h := range hits {
		if h.from >= done {
			out = append(append(out, data[done:h.from]...), marker(h.secret)...)
		}
		done = max(done, h.to)
	}
	return append(out, data[done:]...)
}
