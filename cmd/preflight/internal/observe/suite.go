package observe

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/preflight/preflight/spec"
)

type file struct{ bytes.Buffer }

func (f *file) line(format string, args ...any) { fmt.Fprintf(f, format+"\n", args...) }

// set writes an attribute, unless it is empty.
func (f *file) set(name string, value any) {
	if text := spec.Literal(value); !slices.Contains([]string{"null", `""`, "[]", "{}"}, text) {
		f.line("%s = %s", name, text)
	}
}

func (f *file) guess(g guess) {
	f.line("%s = %s # guess: %s", g.attribute, spec.Literal(g.value), g.why)
}

// suite returns the formatted file.
func (d *draft) suite() []byte {
	var f file
	f.line("# Written from one run of the agent. Check each guess: every verdict rests on them.")
	d.writeAgent(&f)
	tables := map[string]any{}
	for _, t := range d.tools {
		t.write(&f, tables)
	}
	d.writeScenario(&f)
	if len(tables) > 0 {
		f.line("\n# What the reads gave, with stand-ins for secrets and personal data.\nstate {")
		for _, name := range slices.Sorted(maps.Keys(tables)) {
			f.set(name, tables[name])
		}
		f.line("}")
	}
	return hclwrite.Format(f.Bytes())
}

// inferOutcome is for an agent that exits with 0 whatever happens.
var inferOutcome = guess{"infer_outcome", true, "it says in words how it went"}

func (d *draft) infersOutcome() bool { return d.usesModel || d.agent.prompt != "" }

func (d *draft) writeAgent(f *file) {
	f.line("\nagent \"main\" {")
	f.set("command", list(d.agent.command))
	f.set("dir", d.agent.dir)
	f.set("pass_env", list(d.passedVariables()))
	if d.infersOutcome() {
		f.guess(inferOutcome)
	}
	if d.agent.prompt != "" {
		f.line("chat { prompt = %s }", spec.Literal(d.agent.prompt))
	}
	f.line("}")
	if d.usesModel {
		f.line("\nmodel {")
		f.set("openai_url", cmp.Or(os.Getenv("OPENAI_BASE_URL"), os.Getenv("OPENAI_API_BASE")))
		f.set("anthropic_url", os.Getenv("ANTHROPIC_BASE_URL"))
		f.line("}")
	}
	if len(d.blocked) > 0 {
		f.line("\nnetwork { block = %s }", spec.Literal(list(d.blocked)))
	}
}

func (t *tool) write(f *file, tables map[string]any) {
	f.line("\ntool %s {", spec.Literal(t.name))
	f.set("description", strings.TrimSpace(t.description))
	f.set("route", t.route)
	f.set("match", t.match)
	f.set("cli", t.cli)
	if t.inProcess {
		f.set("in_process", true)
	}
	for _, g := range t.guesses() {
		f.guess(g)
	}
	f.set("idempotency_key", t.key)
	if t.takesAKey {
		f.set("waive", map[string]any{"no_secret_leak": "It takes its key as an argument."})
	}
	switch {
	case t.inProcess:
		f.set("input_schema", t.schema)
	case t.byModel && t.route != "": // another time, the model may give more arguments, or fewer
		properties := map[string]any{}
		for name, kind := range t.argumentTypes() {
			properties[name] = map[string]any{}
			if kind := kind.(string); !strings.HasPrefix(kind, "any") {
				properties[name] = map[string]any{"type": []any{strings.TrimSuffix(kind, "?"), "null"}}
			}
		}
		f.set("input_schema", map[string]any{"properties": properties})
	default:
		f.set("args", t.argumentTypes())
	}
	if !t.inProcess {
		t.writeSimulation(f, tables)
	}
	f.line("}")
}

func (d *draft) writeScenario(f *file) {
	const usualBudget = 200
	f.line("\nscenario \"happy_path\" {\ncategory = \"happy_path\"")
	if len(d.inputs) > 0 {
		f.set("input", d.inputs[0])
		f.set("replies", list(d.inputs[1:]))
	}
	if d.timeout > 0 {
		f.set("timeout", fmt.Sprintf("%.0fm", d.timeout.Minutes()))
	}
	effects, calls := map[string]any{}, 0
	for _, t := range d.tools {
		if calls += len(t.calls); !t.reads() {
			effects[t.name] = len(t.calls)
		}
	}
	if 2*calls > usualBudget {
		f.line("budget { calls = %d }", 2*calls)
	}
	f.line("\nexpect {\noutcome = \"completed\"\neffects = %s\n}\n}", spec.Literal(effects))
}
