package judge

import (
	"regexp"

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
