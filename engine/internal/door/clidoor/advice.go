package clidoor

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec"
)

var (
	subcommand = regexp.MustCompile(`^[a-z][a-z-]{0,30}$`)
	notInName  = regexp.MustCompile(`\W+`)
)

// advice returns the lines that would declare a command line. It repeats none of its values.
func advice(suite *spec.Suite, words []string) string {
	const mostSubcommands, mostWords = 2, 6
	if near := bestMatch(suite.Tools, words, true); near != nil {
		_, flags := guess(near.unknown)
		return fmt.Sprintf("# in the args of tool %q:\n%s", near.tool.Name, strings.Join(assignments(flags), "\n"))
	}
	others, args := guess(words[1:])
	pattern, name, fixed := words[0], words[0], 0
	for i, word := range others[:min(len(others), mostWords)] {
		arg := fmt.Sprintf("arg%d", i-fixed+1)
		switch {
		case i == fixed && i < mostSubcommands && subcommand.MatchString(word):
			pattern, name, fixed = pattern+" "+word, name+"_"+word, fixed+1
		case i == mostWords-1:
			pattern, args[arg] = pattern+" {"+arg+"...}", "array"
		default:
			pattern, args[arg] = pattern+" {"+arg+"}", "string"
		}
	}
	lines := []string{fmt.Sprintf("tool %q {", notInName.ReplaceAllString(name, "_")), fmt.Sprintf("  cli      = %q", pattern)}
	if len(args) > 0 {
		lines = append(lines, "  args     = { "+strings.Join(assignments(args), ", ")+" }")
	}
	return strings.Join(append(lines, `  effect   = "write" # or "read", or "irreversible"`, `  identity = "all"`, "  simulate {}", "}"), "\n")
}

// guess sorts words into flags, with their types, and others. It takes the word after a flag for its value.
func guess(words []string) (others []string, flags map[string]string) {
	flags = map[string]string{}
	for i := 0; i < len(words); i++ {
		flag, _, hasValue := strings.Cut(words[i], "=")
		switch name := notInName.ReplaceAllString(strings.TrimLeft(flag, "-"), "_"); {
		case words[i] == "--":
			return append(others, words[i+1:]...), flags
		case !spec.IsFlag(words[i]):
			others = append(others, words[i])
		case hasValue:
			flags[name] = "string?"
		case i+1 < len(words) && !strings.HasPrefix(words[i+1], "-"):
			flags[name] = "string?"
			i++
		default:
			flags[name] = "boolean?"
		}
	}
	return others, flags
}

func assignments(types map[string]string) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(types)) {
		lines = append(lines, fmt.Sprintf("%s = %q", name, types[name]))
	}
	return lines
}
