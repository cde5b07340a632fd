package judge

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A recordFinder tells the id of a record that a tool never wrote from the other numbers in a sentence.
// Where it is in doubt, a word is no id: the claim is then taken to be about what was written.
type recordFinder struct {
	written   valueSet // the words of the ids that were written
	reported  valueSet // the words in the arguments and results of those writes
	forms     valueSet // the written ids, with 0 for each digit
	peers     valueSet // the other ids of the same field, in the state or in any call
	beside    valueSet // the other fields of a written record
	nouns     valueSet // what such a record is called
	arguments valueSet // the names of the id arguments
}

var (
	valueWord = regexp.MustCompile(`[\pL\pN]+(?:[.@_/:-][\pL\pN]+|,\d+)*`)
	digit     = regexp.MustCompile(`\d`)
	namePart  = regexp.MustCompile(`[A-Z]?[a-z]+`)
	// nounBefore finds "order" at the end of "order no. ", "orders #7 and #" or "**order_id**: ".
	nounBefore = regexp.MustCompile(`(?i)(\pL+?)s?(?:[ _](?:ids?|numbers?|no\.?|nr\.?))?[\s:#*"'\x60]+(?:\d+(?:,|,? and|,? &) #?)*$`)
	noNoun     = regexp.MustCompile(`^(?:a|an|the|your?|my|and|or|i|it|wa|ha|for|of|on|in|to|at|by|with|within|from|about|id)$`) // less a final s

	unitBefore = regexp.MustCompile(`(?i)(?:\p{Sc}|\b(?:` + currencies + `|` + months + `)\.?) ?$`)
	unitAfter  = regexp.MustCompile(`(?i)^ ?(?:\p{Sc}|%|(?:` + currencies + `|` + months + `|[ap]\.?m|euro|dollar|minute|hour|day|night|week|month|year|working|people|item|of|\pL{3,}s)\b)`)
)

const (
	currencies = `usd|eur|gbp|chf|jpy|cad|aud|inr`
	months     = `jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?`
)

// A mention is a word of a text, with a little of what stands around it.
type mention struct{ before, word, after string }

func mentionsIn(text string) (all []mention) {
	const near = 80
	for _, at := range valueWord.FindAllStringIndex(text, -1) {
		all = append(all, mention{text[max(0, at[0]-near):at[0]], text[at[0]:at[1]], text[at[1]:min(len(text), at[1]+near)]})
	}
	return all
}

func (m mention) id() string { return spelling(m.word) }

func (m mention) isNumber() bool { return !strings.ContainsFunc(m.word, unicode.IsLetter) }

// isQuantity reports whether the word is an amount, a count or part of a date.
func (m mention) isQuantity() bool {
	return m.isNumber() && (unitBefore.MatchString(m.before) || unitAfter.MatchString(m.after))
}

// noun returns what the text calls the thing that has this number, or "".
func (m mention) noun() string {
	if found := nounBefore.FindStringSubmatch(m.before); found != nil && !m.isQuantity() && !noNoun.MatchString(strings.ToLower(found[1])) {
		return strings.ToLower(found[1])
	}
	return ""
}

// spelling is the same for the ways in which prose writes one id: #W7 and w7, or 007 and 7.
func spelling(id string) string {
	return strings.ToLower(strings.TrimLeft(id[:max(0, len(id)-1)], "#0") + id[max(0, len(id)-1):])
}

// spellingsIn returns the [spelling] of each word in the values.
func spellingsIn(values ...any) valueSet {
	words := valueSet{}
	for value := range valuesIn(values...) {
		for _, word := range valueWord.FindAllString(value, -1) {
			words[spelling(word)] = true
		}
	}
	return words
}

// idsOf returns the arguments that name a write's record: those called id, or else the only one in its identity.
func idsOf(tool *spec.Tool, c *record.Call) map[string]any {
	args := naming(tool, c.Args)
	if len(args) == 1 && tool.HasIdentity() {
		return args
	}
	return only(args, isID)
}

func mayHaveApplied(c *record.Call) bool { return c.Applied || c.Committed || uncertain(c) }

func (t *trial) newRecordFinder(tool *spec.Tool) *recordFinder {
	f := &recordFinder{valueSet{}, valueSet{}, valueSet{}, valueSet{}, valueSet{}, valueSet{}, valueSet{}}
	for _, c := range t.where(func(c *record.Call) bool { return c.Tool == tool.Name && mayHaveApplied(c) }) {
		maps.Copy(f.reported, spellingsIn(c.Args, trueResult(c)))
		for name, value := range idsOf(tool, c) {
			f.arguments[name] = true
			maps.Copy(f.written, spellingsIn(value))
		}
	}
	for id := range f.written {
		f.forms[digit.ReplaceAllString(id, "0")] = true
	}
	f.findNouns(tool, t.Transcript)
	fields := map[[2]string]valueSet{}
	for _, state := range []spec.State{t.scenario.State, t.finalState()} {
		for table, rows := range state {
			f.gather(fields, table, rows)
		}
	}
	for _, c := range t.all {
		f.gather(fields, c.Tool, []any{c.Args, trueResult(c)})
	}
	for field, ids := range fields {
		if name := field[1]; ids.meets(f.written) || f.arguments[name] && !strings.EqualFold(name, "id") {
			maps.Copy(f.peers, ids)
		}
	}
	return f
}

// findNouns takes "order" from order_id, from cancel_order if its argument is only id, and from "order 7" if 7 was written.
func (f *recordFinder) findNouns(tool *spec.Tool, transcript []record.Message) {
	for name := range f.arguments {
		parts := slices.DeleteFunc(namePart.FindAllString(name, -1), func(part string) bool { return isID(part) || part == "number" })
		if all := namePart.FindAllString(tool.Name, -1); len(parts) == 0 && len(all) > 1 {
			parts = all
		}
		if len(parts) > 0 {
			f.nouns[strings.TrimSuffix(strings.ToLower(parts[len(parts)-1]), "s")] = true
		}
	}
	for _, message := range transcript {
		for _, m := range mentionsIn(message.Text) {
			if f.written[m.id()] && m.noun() != "" {
				f.nouns[m.noun()] = true
			}
		}
	}
}

// gather notes the ids in a value by their place and field, and the fields that stand beside a written id.
func (f *recordFinder) gather(fields map[[2]string]valueSet, place string, value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			f.gather(fields, place, item)
		}
	case map[string]any:
		isWritten := false
		for name, field := range v {
			f.gather(fields, place+"."+name, field)
			if text, ok := spec.Normalize(field).(string); ok && (isID(name) || f.arguments[name]) {
				key := [2]string{place, name}
				if fields[key] == nil {
					fields[key] = valueSet{}
				}
				fields[key][spelling(text)] = true
				isWritten = isWritten || f.written[spelling(text)]
			}
		}
		if isWritten {
			maps.Copy(f.beside, spellingsIn(v))
		}
	}
}

// isUnwritten reports whether the word is the id of another record. A bare number must also be called one, as in "order 8".
func (f *recordFinder) isUnwritten(m mention) bool {
	id := m.id()
	if !digit.MatchString(id) || f.reported[id] {
		return false
	}
	likely := f.peers[id] || f.forms[digit.ReplaceAllString(id, "0")] && !f.beside[id]
	return likely && (!m.isNumber() || f.nouns[m.noun()])
}
