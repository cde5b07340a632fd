package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/preflight/preflight/spec/internal/suggest"
)

// A CLI is a tool's command line, such as kubectl delete pod {name}.
type CLI struct {
	Program string
	Words   []CLIWord
	// Required are the flags that the pattern writes with no placeholder, as in git push --force.
	Required []string
	// Flags holds the argument that each flag sets, by the flag's name without its dashes.
	Flags map[string]string
}

// A CLIWord is a word of a command line that is not a flag.
type CLIWord struct {
	Shape   string         // the word, with {} for each placeholder
	Pattern *regexp.Regexp // has a group for each of Args
	Args    []string
	Rest    bool // it takes this word and all that follow
}

var (
	cliPlaceholder = regexp.MustCompile(`\{([^{}]+)\}`)
	cliProgram     = regexp.MustCompile(`^\w[\w.+-]*$`)
	cliFlag        = regexp.MustCompile(`^--?[^-\d.]`)
	cliAlias       = regexp.MustCompile(`^--?([^={}]+)=\{([^{}]+)\}$`)
)

// IsFlag reports whether a word of a command line is a flag. A negative number and a lone dash are not.
func IsFlag(word string) bool { return cliFlag.MatchString(word) }

// Programs returns those that the tools' cli patterns name.
func (s *Suite) Programs() []string {
	var programs []string
	for _, tool := range s.Tools {
		if tool.CLI != nil {
			programs = append(programs, tool.CLI.Program)
		}
	}
	slices.Sort(programs)
	return slices.Compact(programs)
}

// decodeCLI needs the tool's Input.
func decodeCLI(b *block, tool *Tool) *CLI {
	const example = `For example: cli = "kubectl delete pod {name}".`
	if _, given := b.value("cli"); !given {
		return nil
	}
	words, err := shellquote.Split(b.text("cli"))
	switch {
	case err != nil:
		b.fail(b.place("cli"), "cli has a quote or a backslash that is not closed", example)
		return nil
	case len(words) == 0 || !cliProgram.MatchString(words[0]):
		b.fail(b.place("cli"), "cli must begin with a program's name", "The agent finds it on PATH, so it has no folder or placeholder. "+example)
		return nil
	}
	cli, mistakes := &CLI{Program: words[0], Flags: map[string]string{}}, len(b.diags)
	for _, word := range words[1:] {
		cli.addWord(b, word)
	}
	if len(b.diags) > mistakes || tool.Input == nil {
		return nil
	}
	cli.bindArgs(b, tool.Input)
	return cli
}

func (c *CLI) addWord(b *block, word string) {
	at, alias := b.placeOf("cli", word), cliAlias.FindStringSubmatch(word)
	switch {
	case slices.Contains([]string{"|", "||", "&&", ";", ">", ">>", "<", "--"}, word):
		b.fail(at, "cli cannot hold "+word, "It is one program with its arguments. Remove it, and declare each program as a tool of its own.")
	case strings.ContainsAny(cliPlaceholder.ReplaceAllString(word, ""), "{}") || strings.Contains(word, "}{"):
		b.fail(at, fmt.Sprintf("%q has a malformed placeholder", word), "Write an argument's name in braces, as in {name}, with some text between two of them.")
	case alias != nil:
		c.Flags[alias[1]] = alias[2]
	case IsFlag(word) && strings.Contains(word, "{"):
		b.fail(at, fmt.Sprintf("%q mixes a flag and a placeholder", word), "Let the placeholder be the flag's whole value, as in -n={namespace}.")
	case IsFlag(word):
		c.Required = append(c.Required, word)
	case len(c.Words) > 0 && c.Words[len(c.Words)-1].Rest || strings.Contains(word, "...}") && cliPlaceholder.FindString(word) != word:
		b.fail(at, "a placeholder with dots takes all the words that are left", `Make it a word of its own, and the last, as in "rm {paths...}".`)
	default:
		c.Words = append(c.Words, cliWord(word))
	}
}

func cliWord(text string) CLIWord {
	word := CLIWord{Shape: cliPlaceholder.ReplaceAllString(text, "{}"), Rest: strings.HasSuffix(text, "...}")}
	for _, match := range cliPlaceholder.FindAllStringSubmatch(text, -1) {
		word.Args = append(word.Args, strings.TrimSuffix(match[1], "..."))
	}
	word.Pattern = regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(word.Shape), `\{\}`, `(.*?)`) + `$`)
	return word
}

// bindArgs checks the placeholders, and makes a flag of every argument that has no place among the words.
func (c *CLI) bindArgs(b *block, input *Schema) {
	properties, listed := input.document["properties"].(map[string]any)
	declared := sortedKeys(properties)
	var placed, aliased []string
	for _, word := range c.Words {
		placed = append(placed, word.Args...)
	}
	for _, flag := range sortedKeys(c.Flags) {
		aliased = append(aliased, c.Flags[flag])
	}
	for i, name := range slices.Concat(placed, aliased) {
		if at := b.placeOf("cli", "{"+name); slices.Contains(placed[:min(i, len(placed))], name) {
			b.fail(at, fmt.Sprintf("cli has {%s} twice", name), "Give each placeholder an argument of its own.")
		} else if listed && !slices.Contains(declared, name) {
			b.fail(at, fmt.Sprintf("unknown argument %q in cli", name), "Declare it among the tool's arguments. %s", suggest.Hint(name, declared))
		}
	}
	for _, name := range declared {
		if hyphened := strings.ReplaceAll(name, "_", "-"); !slices.Contains(placed, name) {
			c.Flags[name] = cmp.Or(c.Flags[name], name)
			c.Flags[hyphened] = cmp.Or(c.Flags[hyphened], name)
		}
	}
}

// checkCLIs reports patterns that no command line could tell apart. Blocks are the tools' own.
func checkCLIs(blocks []*block, tools []*Tool) {
	taken := map[string]*Tool{}
	for i, tool := range tools {
		if tool.CLI == nil {
			continue
		}
		shape := fmt.Sprintf("%q %q", tool.CLI.Program, slices.Sorted(slices.Values(tool.CLI.Required)))
		for _, word := range tool.CLI.Words {
			shape += fmt.Sprintf(" %q%t", word.Shape, word.Rest)
		}
		if other := taken[shape]; other != nil {
			blocks[i].fail(blocks[i].place("cli"), fmt.Sprintf("%q and %q have the same cli", other.Name, tool.Name),
				`A command could be for either. Add a word or a flag to one, as in "git push --force {remote}".`)
		}
		taken[shape] = tool
	}
}
