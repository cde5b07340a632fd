package observe

import (
	"maps"
	"regexp"
	"slices"

	"github.com/preflight/preflight/cmd/preflight/internal/scaffold"
	"github.com/preflight/preflight/engine/observer"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// A guess is an attribute that the user must check.
type guess struct {
	attribute string
	value     any
	why       string
}

func (t *tool) guesses() []guess {
	effect := guess{"effect", string(spec.Write), t.why}
	switch t.verb {
	case observer.Reads:
		effect.value = string(spec.Read)
		return []guess{effect}
	case observer.Removes, observer.Sends:
		effect.value = string(spec.Irreversible)
	case observer.NoVerb:
		effect.why = "nothing says that it only reads"
	}
	return []guess{effect, t.guessIdentity()}
}

func (t *tool) guessIdentity() guess {
	all := slices.DeleteFunc(t.argumentNames(), func(name string) bool { return name == t.key })
	ids := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		missing := slices.ContainsFunc(t.calls, func(c *call) bool { return c.Args[name] == nil })
		return missing || !scaffold.IDLike.MatchString(name) || freshEachTime.MatchString(name)
	})
	switch {
	case t.verb == observer.Sets || t.verb == observer.Removes:
		return guess{"idempotent", true, "a repeat seems to change nothing more"}
	case len(ids) > 0 && t.toldApartBy(ids):
		return guess{"identity", list(ids), "these look like ids"}
	case t.toldApartBy(all):
		return guess{"identity", "all", "no id tells its calls apart"}
	}
	return guess{"idempotent", true, "the agent made the same call twice"}
}

var freshEachTime = regexp.MustCompile(`(?i)^(request|trace|correlation|event|message)_?id$`)

func (t *tool) toldApartBy(names []string) bool {
	seen := map[string]bool{}
	for _, c := range t.calls {
		var key []string
		for _, name := range names {
			key = append(key, spec.ValueKey(c.Args[name]))
		}
		seen[condition.Show(key)] = true
	}
	return len(seen) == len(t.calls)
}

func (t *tool) argumentNames() []string {
	names := map[string]any{}
	for _, c := range t.calls {
		maps.Copy(names, c.Args)
	}
	return slices.Sorted(maps.Keys(names))
}

// argumentTypes returns the args shorthand that fits every call.
func (t *tool) argumentTypes() map[string]any {
	types := map[string]any{}
	for _, name := range t.argumentNames() {
		kinds, optional := map[string]bool{}, ""
		for _, c := range t.calls {
			if c.Args[name] == nil {
				optional = "?"
			} else {
				kinds[typeOf(c.Args[name])] = true
			}
		}
		types[name] = "any" + optional
		for kind := range kinds {
			if len(kinds) == 1 {
				types[name] = kind + optional
			}
		}
	}
	for _, flag := range shortFlags[t.source] {
		types[flag] = "string?"
	}
	return types
}

func typeOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "number"
}

func list(texts []string) (values []any) {
	for _, text := range texts {
		values = append(values, text)
	}
	return values
}
