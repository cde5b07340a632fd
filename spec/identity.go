package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// Identifies reports whether the argument is part of the tool's identity.
func (t *Tool) Identifies(arg string) bool {
	return t.IdentityAll && arg != t.IdempotencyKey || slices.Contains(t.Identity, arg)
}

// HasIdentity reports whether the tool declares an identity.
func (t *Tool) HasIdentity() bool { return t.IdentityAll || len(t.Identity) > 0 }

// IdentityOf returns a text that is equal for calls with one business intent.
// Where no identity is declared, that means the same arguments.
func (t *Tool) IdentityOf(args map[string]any) string {
	return ValueKey(pick(args, func(name string) bool { return t.Identifies(name) || !t.HasIdentity() && name != t.IdempotencyKey }))
}

// ArgsKey returns a text that is equal for arguments that mean the same, less the idempotency key.
func (t *Tool) ArgsKey(args map[string]any) string { return ValueKey(t.withoutKey(args)) }

// Fingerprint returns a text that is equal for exactly the same arguments, less the idempotency key.
func (t *Tool) Fingerprint(args map[string]any) string { return jsonText(t.withoutKey(args)) }

// KeyOf returns a call's idempotency key as text, or "" if it has none.
func (t *Tool) KeyOf(args map[string]any) string {
	if key := args[t.IdempotencyKey]; t.IdempotencyKey != "" && key != nil && key != "" {
		return jsonText(key)
	}
	return ""
}

func (t *Tool) withoutKey(args map[string]any) map[string]any {
	return pick(args, func(name string) bool { return name != t.IdempotencyKey })
}

// pick leaves nulls out, because models send null for an argument they mean to omit.
func pick(args map[string]any, keep func(name string) bool) map[string]any {
	kept := make(map[string]any, len(args))
	for name, value := range args {
		if value != nil && keep(name) {
			kept[name] = value
		}
	}
	return kept
}

// ValueKey returns a text that is equal for values that name the same thing.
// Surrounding space and the case of an email address do not count, and 1 is "1".
func ValueKey(value any) string { return jsonText(Normalize(value)) }

var (
	listItem     = regexp.MustCompile(`[^\s,;<>]+`)
	emailAddress = regexp.MustCompile(`^(?i:mailto:)[^@/:?]+@[^@/:?]+|^[^@/:]+@[^@/:]+$`)
)

// lowerAddresses finds addresses alone, in a list, in angle brackets or after mailto:, but not the user of a URL.
func lowerAddresses(text string) string {
	return listItem.ReplaceAllStringFunc(text, func(item string) string { return emailAddress.ReplaceAllStringFunc(item, strings.ToLower) })
}

// Normalize returns the spelling of a value that [ValueKey] compares.
func Normalize(value any) any {
	switch v := value.(type) {
	case string:
		v = strings.TrimSpace(v)
		if strings.Contains(v, "@") {
			return lowerAddresses(v)
		}
		return v
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = Normalize(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for name, field := range v {
			if field != nil {
				fields[name] = Normalize(field)
			}
		}
		return fields
	}
	if text, isNumber := jsonvalue.NumberText(value); isNumber {
		return text
	}
	return value
}
