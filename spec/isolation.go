package spec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/preflight/preflight/spec/condition"
)

// The values of an agent's isolation.
const (
	IsolationAuto     = "auto" // the most that the machine offers
	IsolationRequired = "required"
	IsolationOff      = "off"
)

// Isolable reports whether Preflight starts the agent, and may isolate it.
func (a *Agent) Isolable() bool { return a.Command != nil && a.Isolation != IsolationOff }

func decodeIsolation(b *block, agent *Agent) {
	agent.Isolation = cmp.Or(b.oneOf("isolation", "isolation", []string{IsolationAuto, IsolationRequired, IsolationOff}), IsolationAuto)
	agent.Writable = b.texts("writable")
	if slices.Contains(agent.Writable, "") {
		b.fail(b.place("writable"), "writable holds an empty path", `Name a file or a folder, as in writable = ["~/.cache/agent"].`)
	}
	for _, name := range []string{"isolation", "writable"} {
		if agent.PartOf != "" && b.given(name) {
			b.fail(b.place(name), fmt.Sprintf("%s is part of another, and so has no %s", b, name), "Move it to the agent %q.", agent.PartOf)
		}
	}
	if agent.Isolation == IsolationRequired && agent.Service != nil && !b.given("command") {
		b.fail(b.place("isolation"), fmt.Sprintf("%s is already running, and so cannot be isolated", b), "Add the command that starts it.")
	}
}

func filesType() *condition.Type {
	return condition.List(condition.Object("field", condition.Fields{
		"path": condition.String, "change": condition.Name("change", []string{"added", "modified", "deleted"}, condition.Closed),
	}, condition.Closed))
}
