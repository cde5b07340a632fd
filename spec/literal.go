package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var bareKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Literal writes a JSON value as HCL. A list of strings takes one line.
func Literal(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		return quote(v)
	case float64:
		return jsonText(v)
	case []any:
		var items []string
		for _, item := range v {
			items = append(items, Literal(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		var fields []string
		for _, name := range sortedKeys(v) {
			key := name
			if !bareKey.MatchString(name) || slices.Contains([]string{"for", "null", "true", "false"}, name) {
				key = quote(name)
			}
			fields = append(fields, key+" = "+Literal(v[name]))
		}
		if body := strings.Join(fields, "\n"); strings.Contains(body, "\n") {
			return "{\n" + body + "\n}"
		} else if body != "" {
			return "{ " + body + " }"
		}
		return "{}"
	}
	return fmt.Sprint(value)
}

// quote writes any text as a string on one line, with no template in it.
// HCL's own escape, a doubled sign, is ambiguous after another such sign.
func quote(text string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case r > 0xFFFF && !unicode.IsPrint(r):
			fmt.Fprintf(&out, `\U%08x`, r)
		case !unicode.IsPrint(r), (r == '$' || r == '%') && strings.HasPrefix(strings.TrimLeft(text[i:min(len(text), i+3)], "$%"), "{"):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}
