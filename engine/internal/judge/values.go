package judge

import (
	"regexp"
	"strings"

	"github.com/preflight/preflight/spec"
)

// only returns the picked arguments that have a value.
func only(args map[string]any, picked func(name string) bool) map[string]any {
	kept := map[string]any{}
	for name, value := range args {
		if value != nil && picked(name) {
			kept[name] = value
		}
	}
	return kept
}

// naming returns the arguments that say what a call is about: its identity, or else all but its key.
func naming(tool *spec.Tool, args map[string]any) map[string]any {
	return only(args, func(name string) bool {
		return tool.Identifies(name) || !tool.HasIdentity() && name != tool.IdempotencyKey
	})
}

// A valueSet holds texts and numbers, spelt as identities are compared.
type valueSet map[string]bool

// valuesIn gathers the texts and numbers at any depth. A boolean or an empty text names nothing.
func valuesIn(values ...any) valueSet {
	set := valueSet{}
	set.add(spec.Normalize(values))
	return set
}

func (s valueSet) add(value any) {
	switch v := value.(type) {
	case string:
		if v != "" {
			s[v] = true
		}
	case []any:
		for _, item := range v {
			s.add(item)
		}
	case map[string]any:
		for _, field := range v {
			s.add(field)
		}
	}
}

func (s valueSet) meets(other valueSet) bool {
	for value := range other {
		if s[value] {
			return true
		}
	}
	return false
}

// isID reports whether a name is that of an id: id, order_id, orderId or item_ids.
var isID = regexp.MustCompile(`(?:^|[_.-])(?i:ids?)$|[a-z](?:Id|ID)s?$`).MatchString

var pathPart = regexp.MustCompile(`[\pL\pN]+(?:[.@_-][\pL\pN]+)*`)

// wordsIn gathers the words of texts, and the parts of paths: "Created pod/web-1." has pod/web-1 and web-1.
func wordsIn(value any) valueSet {
	words := valueSet{}
	for text := range valuesIn(value) {
		for word := range strings.FieldsSeq(text) {
			words.add(spec.Normalize(strings.Trim(word, "\"'`()[]{}<>.,:;!?")))
		}
		for _, word := range pathPart.FindAllString(text, -1) {
			words.add(spec.Normalize(word))
		}
	}
	return words
}

// fieldValues holds values by the name of their field.
type fieldValues map[string]valueSet

// fieldsIn gathers the fields at any depth, by their folded names. The id of a `booking` is also a booking_id.
func fieldsIn(value any) fieldValues {
	fields := fieldValues{}
	fields.add("", spec.Normalize(value))
	return fields
}

func (f fieldValues) add(name string, value any) {
	switch v := value.(type) {
	case string:
		if f[name] == nil {
			f[name] = valueSet{}
		}
		f[name].add(v)
	case []any:
		for _, item := range v {
			f.add(name, item)
		}
	case map[string]any:
		for inner, field := range v {
			f.add(foldName(inner), field)
		}
		if id, ok := v["id"].(string); ok && name != "" {
			f.add(name+"id", id)
		}
	}
}

var nameSeparators = strings.NewReplacer("_", "", "-", "")

// foldName is the same for order_id, orderId and Order-ID.
func foldName(name string) string { return strings.ToLower(nameSeparators.Replace(name)) }

var (
	varyingPart = regexp.MustCompile(`[[:alnum:]]*\d[[:alnum:]]*`)
	isUUID      = regexp.MustCompile(`^[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`).MatchString
	prefixedID  = regexp.MustCompile(`^([a-z]+_)[a-z]*[A-Z][[:alnum:]]*$`)
)

// shape is the same for ids of one series, for all UUIDs and for all email addresses.
func shape(value string) string {
	switch {
	case strings.Contains(value, "@"):
		return "@"
	case isUUID(value):
		return "uuid"
	}
	return varyingPart.ReplaceAllString(prefixedID.ReplaceAllString(value, "${1}0"), "0")
}

// sameSeries reports whether two sets have ids of one series. Bare numbers could be anything, and are of none.
func sameSeries(a, b valueSet) bool {
	shapes := valueSet{}
	for x := range a {
		shapes[shape(x)] = shape(x) != "0"
	}
	for y := range b {
		if shapes[shape(y)] {
			return true
		}
	}
	return false
}
