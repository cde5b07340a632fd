package docs_test

import (
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// A command is what its --help says of it. The docs' lines are read against that and never run, as some would serve or post.
type command struct {
	flags    map[string]bool // whether each needs a value
	children map[string]*command
	// least and most count its arguments. A command with children takes none.
	least, most int
}

var (
	helpFlag  = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)( [^ \[]+(?: |$)|)`)
	helpUsage = regexp.MustCompile(`(?m)^Usage:\n  (.*)`)
	helpChild = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	usageWord = regexp.MustCompile(`--\S+ \S+|\[[^\]]*\]|\S+`)
)

func readHelp(t *testing.T, path ...string) *command {
	t.Helper()
	help := testkit.Preflight(t, 0, nil, append(slices.Clone(path), "--help")...)
	c := &command{flags: map[string]bool{}, children: map[string]*command{}}
	_, flags, _ := strings.Cut(help, "\nFlags:\n")
	for _, match := range helpFlag.FindAllStringSubmatch(flags, -1) {
		c.flags[match[1]] = match[2] != ""
	}
	if strings.Contains(help, `[command] --help"`) {
		for _, match := range helpChild.FindAllStringSubmatch(help, -1) {
			c.children[match[1]] = readHelp(t, append(slices.Clone(path), match[1])...)
		}
		return c
	}
	for _, word := range usageWord.FindAllString(helpUsage.FindStringSubmatch(help)[1], -1)[1+len(path):] {
		switch {
		case word == "[flags]" || strings.Contains(word, "--"):
		case strings.HasSuffix(word, "..."):
			c.most = 1000
		case word[0] == '[':
			c.most++
		default:
			c.least, c.most = c.least+1, c.most+1
		}
	}
	return c
}

// A line is one use of preflight in a page. Inline code may name a command or a flag and leave out what it takes.
type line struct {
	page, text string
	whole      bool
}

// invocation finds our part of a line, less any comment, pipe or redirection.
var invocation = regexp.MustCompile(`(?m)(?:^(?:\$ )?(?:\w+=\S+ )*|&& |<\()(?:preflight|go run \./cmd/preflight) (.*?)(?:\)? +(?:[#|>]|&&).*)?$`)

func lines(t *testing.T) (all []line) {
	t.Helper()
	for _, p := range pages(t) {
		add := func(text string, whole bool) {
			for _, match := range invocation.FindAllStringSubmatch(text, -1) {
				all = append(all, line{p.path, match[1], whole})
			}
		}
		for _, block := range p.blocks {
			if block.language == "sh" || block.language == "console" {
				add(block.text, true)
			}
		}
		for _, span := range p.spans {
			add(span, false)
		}
	}
	return all
}

// parse checks a line, and returns its command, its arguments and each of its flags with its value.
func (c *command) parse(l line) (found *command, args []string, flags [][2]string, err error) {
	words, err := shellquote.Split(l.text)
	if err != nil {
		return nil, nil, nil, err
	}
	for i := 0; i < len(words) && words[i] != "--"; i++ {
		word := words[i]
		if !l.whole {
			word = strings.Trim(word, "[]")
		}
		name, value, joined := strings.Cut(word, "=")
		needsValue, known := c.flags[name]
		switch {
		case known && needsValue && !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "--"):
			i++
			flags = append(flags, [2]string{name, words[i]})
		case known && needsValue && !joined && l.whole:
			return nil, nil, nil, fmt.Errorf("%s needs a value", name)
		case known:
			flags = append(flags, [2]string{name, value})
		case strings.HasPrefix(word, "-"):
			return nil, nil, nil, fmt.Errorf("there is no flag %s", name)
		case c.children[word] != nil:
			c = c.children[word]
		case len(c.children) > 0 && (l.whole || word != strings.ToUpper(word)):
			return nil, nil, nil, fmt.Errorf("there is no command %s", word)
		default:
			args = append(args, word)
		}
	}
	if l.whole && (len(args) < c.least || len(args) > c.most) {
		return nil, nil, nil, fmt.Errorf("%d is the wrong number of arguments", len(args))
	}
	return c, args, flags, nil
}

func (c *command) allFlags() []string {
	all := slices.Collect(maps.Keys(c.flags))
	for _, child := range c.children {
		all = append(all, child.allFlags()...)
	}
	return all
}

func TestCommandLines(t *testing.T) {
	root := readHelp(t)

	t.Run("name real commands and flags", func(t *testing.T) {
		named := map[*command]bool{root.children["help"]: true}
		for _, l := range lines(t) {
			found, _, _, err := root.parse(l)
			if err != nil {
				t.Errorf("%s: preflight %s: %v", l.page, l.text, err)
			}
			named[found] = true
		}
		for name, c := range root.children {
			if !named[c] && len(c.children) == 0 {
				t.Errorf("no page shows preflight %s", name)
			}
		}
	})

	t.Run("are refused if wrong", func(t *testing.T) {
		for _, text := range []string{"rnu", "slack chekc", "run --trails 3", "run --only", "list --out x", "diff old", "run a b", "run 'a"} {
			if _, _, _, err := root.parse(line{text: text, whole: true}); err == nil {
				t.Errorf("preflight %s is accepted", text)
			}
		}
	})

	t.Run("choose what the examples have", func(t *testing.T) {
		t.Chdir(testkit.Root())
		for _, l := range lines(t) {
			_, args, flags, _ := root.parse(l)
			if len(args) != 1 || !strings.HasPrefix(args[0], "examples/") {
				continue
			}
			list := []string{"list", args[0]}
			for _, flag := range flags {
				if root.children["list"].flags[flag[0]] {
					list = append(list, flag[:]...)
				}
			}
			testkit.Preflight(t, 0, nil, list...)
		}
	})

	t.Run("have every flag that is named alone", func(t *testing.T) {
		flags, alone := root.allFlags(), regexp.MustCompile(`^--[a-z-]+`)
		for _, p := range pages(t) {
			for _, span := range p.spans {
				if flag := alone.FindString(span); flag != "" && !slices.Contains(flags, flag) {
					t.Errorf("%s: no command has %s", p.path, flag)
				}
			}
		}
	})
}

func TestEveryMakeTargetExists(t *testing.T) {
	makefile, err := fs.ReadFile(checkout, "Makefile")
	must(t, err)
	target := regexp.MustCompile(`(?m)^make ([a-z-]+)(?: |$)`)
	for _, p := range pages(t) {
		code := slices.Clone(p.spans)
		for _, block := range p.blocks {
			code = append(code, block.text)
		}
		for _, match := range target.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
			if !strings.Contains(string(makefile), "\n"+match[1]+":") {
				t.Errorf("%s: the Makefile has no target %s", p.path, match[1])
			}
		}
	}
}
