package story

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

// An Exhibit is a text that a trial left behind.
type Exhibit struct {
	Title string `json:"title"`
	Text  string `json:"text,omitempty"`
}

// Evidence returns the agents' output, the artifacts, the verifiers' output and what a judge's model said.
func Evidence(t *record.Trial) []Exhibit {
	var all []Exhibit
	for _, p := range t.Processes {
		who := p.Agent
		if p.Attempt > 1 {
			who += fmt.Sprintf(", attempt %d", p.Attempt)
		}
		all = append(all, Exhibit{"Stdout of " + who, p.Stdout.String()}, Exhibit{"Stderr of " + who, p.Stderr.String()})
	}
	all = slices.DeleteFunc(all, func(e Exhibit) bool { return strings.TrimSpace(e.Text) == "" })
	for _, a := range t.Artifacts {
		e := Exhibit{"Artifact " + a.Path, a.Text.String()}
		switch {
		case a.Unreadable != "":
			e.Title += " cannot be read: " + a.Unreadable
		case !a.Exists:
			e.Title += " does not exist"
		case e.Text == "":
			e.Title += " is empty"
		}
		all = append(all, e)
	}
	for _, v := range t.Verifications {
		result := either(v.Problem != "", ": "+v.Problem, fmt.Sprintf(" exited with %d", v.ExitCode))
		all = append(all, Exhibit{"Verify " + v.Name + result, v.Output.String()})
	}
	return append(all, judgements(t)...)
}

// LeaksTitle heads the secrets that were found.
const LeaksTitle = "Secrets found"

// Leak says where a secret was found.
func Leak(leak record.Leak) Phrase {
	return Phrase{Bad.of(leak.Secret), Plain.f(" (%s) in %s", leak.Form, leak.Where)}
}
