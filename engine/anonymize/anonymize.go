// Package anonymize replaces credentials and personal data in JSON values with stand-ins.
//
// A value has one stand-in wherever it occurs, so what was equal stays equal, and a number stays a number.
// Give every value to [Replacer.Learn] first: a field may give away what an earlier sentence holds.
package anonymize

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// A kind is a sort of sensitive value, by the name that a summary gives it.
type kind string

const (
	credential  kind = "credential"
	email       kind = "email address"
	card        kind = "card number"
	bankAccount kind = "bank account"
	nationalID  kind = "national id"
	phone       kind = "phone number"
	birthDate   kind = "birth date"
	personName  kind = "name"
	street      kind = "street address"
	town        kind = "town"
	postcode    kind = "postcode"

	// ordinary marks an id, an amount or the name of a thing, which no guess from its shape may replace.
	ordinary kind = "ordinary"
)

// A Replacer holds the stand-ins of one document. It is not safe for concurrent use.
type Replacer struct {
	standIns map[string]string // by the value's canonical form
	taken    map[string]bool   // the codes that stand in for something
	found    map[kind]map[string]bool
	phrases  phrases
	short    map[string]string // the stand-ins of values too short to be phrases
	scanned  map[string]bool
	ordinary map[string]bool
	// Guesses and runs of digits wait until every field has been seen.
	guesses []guess
	runs    []string
}

type guess struct {
	kind  kind
	value string
}

// New returns a replacer that knows no value yet.
func New() *Replacer {
	return &Replacer{
		standIns: map[string]string{}, found: map[kind]map[string]bool{}, phrases: newPhrases(), short: map[string]string{},
		taken: map[string]bool{}, scanned: map[string]bool{}, ordinary: map[string]bool{},
	}
}

// Learn notes what is sensitive in a value. About says where it came from, such as get_customer, and may be empty.
func (r *Replacer) Learn(about string, value any) {
	walk(value, field{about: words(about)}, func(k kind, leaf any) any {
		text, isNumber := jsonvalue.NumberText(leaf)
		if !isNumber {
			text, _ = leaf.(string)
		}
		switch {
		case k == ordinary:
			r.keep(text)
			r.scan(text)
		case fits(k, text):
			r.standIn(k, text)
		default:
			r.scan(text)
		}
		return leaf
	})
}

// keep protects a product's name, say, from a customer whose name is one of its words.
func (r *Replacer) keep(text string) {
	r.ordinary[text] = true
	if plainWords().MatchString(text) {
		r.guesses = append(r.guesses, guess{ordinary, text})
	}
}

var plainWords = lazyRegexp(`^\pL+( \pL+){1,7}$`)

// Value returns a copy of a value that was learnt, with stand-ins.
func (r *Replacer) Value(about string, value any) any {
	r.settle()
	return walk(value, field{about: words(about)}, func(k kind, leaf any) any {
		if text, isNumber := jsonvalue.NumberText(leaf); isNumber {
			return r.number(k, text, leaf)
		}
		text, _ := leaf.(string)
		if fits(k, text) {
			return r.standIn(k, text)
		}
		return r.phrases.replace(text)
	})
}

// Text is Value for a string.
func (r *Replacer) Text(text string) string { return r.Value("", text).(string) }

func (r *Replacer) number(k kind, text string, number any) any {
	standIn := r.phrases.standIns[text].text
	if fits(k, text) {
		standIn = r.standIn(k, text)
	}
	if digits := strings.TrimLeft(keepOnly(standIn, isDigit), "0"); digits != "" {
		return jsonvalue.Number(digits)
	}
	return number
}

func (r *Replacer) settle() {
	for _, g := range r.guesses {
		if g.kind != ordinary && !r.ordinary[g.value] {
			r.standIn(g.kind, g.value)
		}
	}
	for _, g := range r.guesses {
		if g.kind == ordinary && !r.holdsFullName(g.value) {
			r.phrases.add(g.value, phrase{keep: true})
		}
	}
	// A known number may be written with other separators.
	for _, run := range r.runs {
		if standIn, known := r.standIns[canonicalCode(run)]; known {
			r.phrases.add(run, phrase{text: layOut(standIn, run)})
		}
	}
	r.guesses, r.runs = nil, nil
}

// holdsFullName tells "Gift for Jane Roe" from "Jane Eyre Paperback".
func (r *Replacer) holdsFullName(text string) bool {
	parts := strings.Fields(fold(text))
	for from := range parts {
		for to := from + 2; to <= len(parts); to++ {
			if known, ok := r.phrases.standIns[strings.Join(parts[from:to], " ")]; ok && !known.keep {
				return true
			}
		}
	}
	return false
}

// Summary counts the different values of each kind, as in "1 card number, 2 names". It is empty if there were none.
func (r *Replacer) Summary() string {
	r.settle()
	var parts []string
	for _, k := range slices.Sorted(maps.Keys(r.found)) {
		n, plural := len(r.found[k]), ""
		if n > 1 && strings.HasSuffix(string(k), "s") {
			plural = "es"
		} else if n > 1 {
			plural = "s"
		}
		parts = append(parts, fmt.Sprintf("%d %s%s", n, k, plural))
	}
	return strings.Join(parts, ", ")
}

// identifier matches the keys that belong to a schema. Others, such as an email address, are data.
var identifier = lazyRegexp(`^[a-z_][A-Za-z_]*\d?$`)

// walk rebuilds a value from what visit makes of its strings and numbers. It enters strings that hold JSON.
func walk(value any, at field, visit func(k kind, leaf any) any) any {
	switch v := value.(type) {
	case nil, bool:
		return value
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = walk(item, at, visit)
		}
		return items
	case map[string]any:
		fields, object := make(map[string]any, len(v)), describe(at, v)
		for _, name := range slices.Sorted(maps.Keys(v)) {
			key := name
			if !identifier().MatchString(name) {
				key = visit("", name).(string)
			}
			fields[key] = walk(v[name], object.field(name), visit)
		}
		return fields
	case string:
		var inner any
		if text := strings.TrimSpace(v); text != "" && (text[0] == '{' || text[0] == '[') && jsonvalue.Unmarshal([]byte(text), &inner) == nil {
			if changed := encode(walk(inner, at, visit)); changed != encode(inner) {
				return changed
			}
			return v
		}
	}
	return visit(at.kindOf(value), value)
}

func encode(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSpace(out.String())
}
