package observe

import (
	"os"
	"regexp"
	"slices"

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
	a.passEnv = slices.Concat(i.PassEnv, variablesNamedIn(a.command))
	a.modelKeys = slices.DeleteFunc([]string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY"}, func(name string) bool { return os.Getenv(name) == "" })
	return a
}

var (
	variableName = regexp.MustCompile(`\b[A-Z][A-Z0-9_]{2,}\b`)
	// A trial sets these itself.
	trialsOwn = regexp.MustCompile(`^(PATH|LANG|HOME|TMPDIR|PWD|TERM|PREFLIGHT_.*|.*_PROXY|SSL_CERT_FILE|.*_CA_(BUNDLE|CERTS)|(OPENAI|ANTHROPIC)_(BASE_URL|API_BASE|API_URL))$`)
)

// variablesNamedIn returns those of the user's that a script on the command line mentions.
func variablesNamedIn(command []string) (names []string) {
	const longestScript = 1 << 20
	for _, word := range command {
		if info, err := os.Stat(word); err != nil || !info.Mode().IsRegular() || info.Size() > longestScript {
			continue
		}
		text, _ := os.ReadFile(word)
		for _, name := range variableName.FindAllString(string(text), -1) {
			if os.Getenv(name) != "" && !trialsOwn.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (d *draft) passedVariables() []string {
	names := slices.Clone(d.agent.passEnv)
	if d.usesModel {
		names = append(names, d.agent.modelKeys...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
