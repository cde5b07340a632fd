package observe

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/preflight/preflight/engine/observer"
	"github.com/preflight/preflight/spec"
)

var subcommand = regexp.MustCompile(`^([a-z][a-z-]{0,40}|s3|s3api|ec2|route53)$`)

// shortFlags are those that a model writes now in full, and now by their first letter.
var shortFlags = map[string][]string{"kubectl": {"namespace", "output"}, "oc": {"namespace", "output"}, "helm": {"namespace", "output"}}

// commandTool drafts the tool of one command line, and gives the call its arguments.
func commandTool(c *call) *tool {
	var words []string
	words, c.Args = splitFlags(c.Command[1:])
	// A verb and its noun name the command, in either order, as in "delete pod" and "compute instances list".
	pattern, hasVerb := []string{c.Command[0]}, false
	for len(words) > 0 && subcommand.MatchString(words[0]) && (len(pattern) < 3 || !hasVerb && len(pattern) < 5) {
		hasVerb = hasVerb || observer.VerbOf(words[0]) != observer.NoVerb
		pattern, words = append(pattern, words[0]), words[1:]
	}
	t := &tool{name: strings.Join(observer.Words(strings.Join(pattern, " ")), "_"), source: c.Command[0], verb: observer.CommandVerb(c.Command), why: "from its words"}
	for i, word := range words {
		name := fmt.Sprint("arg", i+1)
		pattern, c.Args[name] = append(pattern, "{"+name+"}"), word
	}
	for _, flag := range shortFlags[t.source] {
		pattern = append(pattern, "-"+flag[:1]+"={"+flag+"}")
		if value, given := c.Args[flag[:1]]; given {
			c.Args[flag] = value
			delete(c.Args, flag[:1])
		}
	}
	t.cli = strings.Join(pattern, " ")
	return t
}

// splitFlags takes the word after a flag for its value, unless that is a flag or a verb.
func splitFlags(line []string) (words []string, flags map[string]any) {
	flags = map[string]any{}
	for i := 0; i < len(line); i++ {
		flag, text, joined := strings.Cut(line[i], "=")
		var value any = text
		switch {
		case line[i] == "--":
			return append(words, line[i+1:]...), flags
		case !spec.IsFlag(line[i]):
			words = append(words, line[i])
			continue
		case joined:
		case i+1 < len(line) && !strings.HasPrefix(line[i+1], "-") && (words != nil || observer.VerbOf(line[i+1]) == observer.NoVerb):
			i++
			value = line[i]
		default:
			value = true
		}
		name := strings.TrimLeft(flag, "-")
		if !strings.Contains(name, "_") {
			name = strings.ReplaceAll(name, "-", "_")
		}
		if list, isList := flags[name].([]any); isList {
			value = append(list, value)
		} else if earlier, given := flags[name].(string); given {
			value = []any{earlier, value}
		}
		flags[name] = value
	}
	return words, flags
}
