package clidoor

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/preflight/preflight/spec"
)

// A match is a command line, read as a call to one tool.
type match struct {
	tool    *spec.Tool
	schema  schema
	args    map[string]any
	invalid error

	words   []string // those that are not flags
	missing []string // required flags that have not been seen
	unknown []string // flags that the tool does not declare
}

// bestMatch returns the most specific tool that the command line fits, or nil. Only advice tolerates unknown flags.
func bestMatch(tools []*spec.Tool, words []string, tolerant bool) (best *match) {
	for _, tool := range tools {
		if tool.CLI == nil || tool.CLI.Program != words[0] {
			continue
		}
		m := &match{tool: tool, schema: schemaOf(tool), args: map[string]any{}, missing: slices.Clone(tool.CLI.Required)}
		m.readFlags(words[1:])
		fits := m.readWords() && len(m.missing) == 0 && (tolerant || len(m.unknown) == 0)
		if fits && (best == nil || compareSpecificity(tool.CLI, best.tool.CLI) > 0) {
			best = m
		}
	}
	return best
}

// compareSpecificity prefers, from the left, a fixed word to a placeholder, and then more required flags.
func compareSpecificity(a, b *spec.CLI) int {
	rank := func(word spec.CLIWord) int {
		if word.Rest {
			return -1
		}
		return len(word.Shape) - len("{}")*len(word.Args)
	}
	byWords := slices.CompareFunc(a.Words, b.Words, func(x, y spec.CLIWord) int { return rank(x) - rank(y) })
	return cmp.Or(byWords, len(a.Required)-len(b.Required))
}

func (m *match) readFlags(rest []string) {
	for len(rest) > 0 {
		switch word := rest[0]; {
		case word == "--":
			m.words = append(m.words, rest[1:]...)
			return
		case spec.IsFlag(word):
			flags := m.unclustered(word)
			for _, flag := range flags[:len(flags)-1] {
				m.readFlag(flag, nil)
			}
			rest = rest[m.readFlag(flags[len(flags)-1], rest[1:]):]
		default:
			m.words, rest = append(m.words, word), rest[1:]
		}
	}
}

// unclustered reads -rf as -r and -f, and -nprod as -n=prod, if the tool declares those letters and not the word itself.
func (m *match) unclustered(word string) (flags []string) {
	cli := m.tool.CLI
	name, _, _ := strings.Cut(word[1:], "=")
	if strings.HasPrefix(word, "--") || cli.Flags[strings.TrimPrefix(name, "no-")] != "" || cli.Flags[name] != "" || slices.Contains(cli.Required, word) {
		return []string{word}
	}
	for rest := word[1:]; rest != ""; {
		letter := rest[:1]
		arg := cli.Flags[letter]
		switch rest = rest[1:]; {
		case arg == "" && !slices.Contains(cli.Required, "-"+letter):
			return []string{word}
		case arg != "" && rest != "" && (rest[0] == '=' || !m.schema.field(arg).allows("boolean")):
			return append(flags, "-"+letter+"="+strings.TrimPrefix(rest, "="))
		}
		flags = append(flags, "-"+letter)
	}
	return flags
}

// readFlag returns how many words the flag takes, itself included.
func (m *match) readFlag(word string, following []string) (taken int) {
	flag, value, hasValue := strings.Cut(word, "=")
	name, flags := strings.TrimLeft(flag, "-"), m.tool.CLI.Flags
	arg, negated := flags[name], flags[strings.TrimPrefix(name, "no-")]
	switch {
	case arg == "" && slices.Contains(m.tool.CLI.Required, word):
	case arg == "" && negated != "" && !hasValue && m.schema.field(negated).allows("boolean"):
		m.set(negated, "false")
	case arg == "":
		m.unknown = append(m.unknown, word)
	case hasValue:
		m.set(arg, value)
	case m.schema.field(arg).allows("boolean"):
		m.set(arg, "true")
	case len(following) == 0:
		m.invalid = fmt.Errorf("%s needs a value", flag)
	default:
		m.set(arg, following[0])
		word, taken = flag+"="+following[0], 1
	}
	m.missing = slices.DeleteFunc(m.missing, func(required string) bool { return required == word || required == flag })
	return taken + 1
}

// readWords reports whether the words are those of the tool's pattern.
func (m *match) readWords() bool {
	pattern := m.tool.CLI.Words
	for i, want := range pattern {
		if i == len(m.words) {
			return false
		}
		if want.Rest {
			m.setRest(want.Args[0], m.words[i:])
			return true
		}
		values := want.Pattern.FindStringSubmatch(m.words[i])
		if values == nil {
			return false
		}
		for j, arg := range want.Args {
			m.set(arg, values[j+1])
		}
	}
	return len(m.words) == len(pattern)
}

func (m *match) setRest(arg string, words []string) {
	if !m.schema.field(arg).allows("array") {
		words = []string{strings.Join(words, " ")}
	}
	for _, word := range words {
		m.set(arg, word)
	}
}

// set adds to an array. Any other argument may be given again only with the same value.
func (m *match) set(arg, text string) {
	field := m.schema.field(arg)
	value := field.read(text)
	earlier, given := m.args[arg]
	if field.allows("array") {
		items, _ := earlier.([]any)
		more, isList := value.([]any)
		if !isList {
			more = []any{field.items().read(text)}
		}
		value = append(items, more...)
	} else if given && !reflect.DeepEqual(earlier, value) {
		m.invalid = fmt.Errorf("%s is given twice, with different values", strconv.Quote(arg))
	}
	m.args[arg] = value
}
