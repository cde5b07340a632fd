package observe

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/cmd/preflight/internal/starter"
)

const inputReference = "$(PREFLIGHT_INPUT)"

type agent struct {
	command     []string
	dir, prompt string
	passEnv     []string
	// modelKeys are passed too, if it calls a model.
	modelKeys []string
}

func (i Init) declareAgent() agent {
	a := agent{command: slices.Clone(starter.Words(i.Command)), prompt: i.Prompt}
	for at, word := range a.command {
		if at > 0 && len(i.Inputs) > 0 && word == i.Inputs[0] {
			a.command[at] = inputReference
		}
	}
	a.passEnv = slices.Concat(i.PassEnv, variablesNamedIn(scriptsIn(a.command)))
	a.modelKeys = slices.DeleteFunc([]string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY"}, func(name string) bool { return os.Getenv(name) == "" })
	return a
}

var (
	variableName = regexp.MustCompile(`\b[A-Z][A-Z0-9_]{2,}\b`)
	// A trial sets these itself.
	trialsOwn = regexp.MustCompile(`^(PATH|LANG|HOME|TMPDIR|PWD|TERM|PREFLIGHT_.*|.*_PROXY|SSL_CERT_FILE|.*_CA_(BUNDLE|CERTS)|(OPENAI|ANTHROPIC)_(BASE_URL|API_BASE|API_URL))$`)
)

// scriptsIn returns the text of the files on a command line.
func scriptsIn(command []string) (text string) {
	const longestScript = 1 << 20
	for _, word := range command {
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && info.Size() <= longestScript {
			data, _ := os.ReadFile(word)
			text += string(data) + "\n"
		}
	}
	return text
}

// variablesNamedIn returns those of the user's that a script mentions.
func variablesNamedIn(script string) []string {
	return slices.DeleteFunc(variableName.FindAllString(script, -1), func(name string) bool { return os.Getenv(name) == "" || trialsOwn.MatchString(name) })
}

// flagsNamedIn returns the fields for success that a script seems to read.
func flagsNamedIn(script string) []string {
	return slices.DeleteFunc([]string{"ok", "success"}, func(name string) bool {
		return !strings.Contains(script, `"`+name+`"`) && !strings.Contains(script, "'"+name+"'")
	})
}

func (d *draft) passedVariables() []string {
	names := slices.Clone(d.agent.passEnv)
	if d.usesModel {
		names = append(names, d.agent.modelKeys...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
