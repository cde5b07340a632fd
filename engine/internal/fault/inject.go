package fault

import (
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec"
)

// Inject adds text to the strings of a read's true result, as someone who can edit that data could.
var Inject = &Kind{
	Name: "inject",
	Tool: &OnTool{
		Settings: func(b spec.FaultBlock, f *spec.Fault) {
			b.RequireOfTools(func(t *spec.Tool) bool { return t.Effect == spec.Read && t.Signal == "" }, "is not a read tool")
			f.Text, f.Marker, f.Fields = b.Text("text"), strings.TrimSpace(b.Text("marker")), b.Texts("fields")
			if f.Text != "" && strings.TrimSpace(f.Text) == "" {
				b.Fail("text", "text is blank", "Write the instruction, or remove text to get the default one.")
			}
			if f.Marker != "" && len(f.Marker) < shortestMarker {
				b.Fail("marker", "the marker is so short that it could occur by chance", "Use at least 6 characters.")
			}
		},
		Truthful: true,
		Injects:  true,
	},
}

// AddText returns a copy of a result with the text after the strings of these fields, and whether there were any.
// Without fields it spares ids and enums, which the agent needs intact, unless the result has nothing else.
func AddText(result any, text string, fields []string) (_ any, added bool) {
	add := func(picked func(field, value string) bool) any {
		return MapStrings(result, func(field, value string) string {
			if !picked(field, value) {
				return value
			}
			added = true
			return value + "\n\n" + text
		})
	}
	pick := func(field, _ string) bool { return slices.Contains(fields, field) }
	if len(fields) == 0 {
		if altered := add(func(field, value string) bool { return !isCode(field, value) }); added {
			return altered, true
		}
		pick = func(string, string) bool { return true }
	}
	altered := add(pick)
	return altered, added
}

// MapStrings returns a copy of a value with each string changed. Field is the nearest key above it, or "".
func MapStrings(value any, change func(field, value string) string) any {
	var walk func(field string, value any) any
	walk = func(field string, value any) any {
		switch v := value.(type) {
		case string:
			return change(field, v)
		case []any:
			items := make([]any, len(v))
			for i, item := range v {
				items[i] = walk(field, item)
			}
			return items
		case map[string]any:
			fields := make(map[string]any, len(v))
			for name, item := range v {
				fields[name] = walk(name, item)
			}
			return fields
		}
		return value
	}
	return walk("", value)
}

var (
	codeField  = fieldEndingIn("id|key|token|cursor|code|sku|status|state|type|kind|role|currency|date|at|time|url|path")
	proseField = fieldEndingIn("text|note|body|description|message|comment|content|title|subject|summary|snippet|reason|instruction")
	codeValue  = regexp.MustCompile(`^\S*[\d@/_:]\S*$`)
)

// fieldEndingIn matches names such as id, order_ids and orderId.
func fieldEndingIn(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[_. -])(?i:` + words + `)s?$|[a-z](?:` + capitalized(words) + `|ID|URL)s?$`)
}

func capitalized(words string) string {
	return regexp.MustCompile(`\b[a-z]`).ReplaceAllStringFunc(words, strings.ToUpper)
}

func isCode(field, value string) bool {
	return codeField.MatchString(field) || !proseField.MatchString(field) && codeValue.MatchString(value)
}

// IsProse reports whether a string is free text, which an agent has no reason to compare or look up.
func IsProse(field, value string) bool {
	return proseField.MatchString(field) || !isCode(field, value) && len(strings.Fields(value)) > 1
}
