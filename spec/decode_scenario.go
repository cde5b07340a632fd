package spec

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/internal/suggest"
)

// maxCells is the most scenarios that a suite may expand to.
const maxCells = 100_000

var noMatrix = condition.Object("matrix axis", condition.Fields{}, condition.Closed)

type axis struct {
	name   string
	labels []string
	values []cty.Value
}

// decodeMatrix decodes a scenario block once for each cell of its matrix.
func decodeMatrix(b *block) {
	name := b.name()
	b.ownMatrix = noMatrix
	b.exprs = map[placedText]*Expr{}
	b.scenariosVary = b.scenariosVary || len(b.suite.Vars) > 0 && variesWithVars(b.syntax)
	axes, cells := decodeAxes(b)
	if len(b.suite.Scenarios)+cells > maxCells {
		b.fail(b.place("matrix"), "the matrix is too large", "A suite may expand to %d scenarios. Use fewer values, or split the suite.", maxCells)
		cells = 0
	}
	// Each cell is closed on its own; one with an unknown matrix still shows the block's other mistakes.
	b.anyAttrs = true
	for _, child := range b.syntax.Body.Blocks {
		b.blocks = append(b.blocks, child.Type)
	}
	input, whole := condition.Null, b.sources.rangeOf(b.syntax.Range())
	for cell := range max(cells, 1) {
		id, matrix := name, cty.DynamicVal
		if cells > 0 {
			id, matrix = cellOf(name, axes, cell)
		}
		ctx := b.ctx.NewChild()
		if b.has("matrix") {
			ctx.Variables = map[string]cty.Value{"matrix": matrix}
		}
		before := len(b.diags)
		b.decode(b.syntax, ctx, func(b *block) {
			scenario := decodeScenario(b, &input)
			scenario.ID, scenario.Name, scenario.Range = id, name, whole
			scenario.Matrix, _ = plain(matrix).(map[string]any)
			b.countTrials(scenario)
			b.suite.Scenarios = append(b.suite.Scenarios, scenario)
		})
		if b.diags[before:].HasErrors() && cell >= 100 || b.enough() {
			break // enough to go on with, and a large matrix would only repeat them
		}
	}
	if cells == 0 {
		b.matrixType = nil
	}
}

// countTrials reports the scenario that takes the suite past its limit.
func (b *block) countTrials(s *Scenario) {
	if b.trials <= MaxSuiteTrials && b.trials+s.Trials > MaxSuiteTrials {
		b.fail(b.place("trials"), fmt.Sprintf("the suite has more than %d trials", MaxSuiteTrials), "Use fewer trials or matrix values, or split the suite.")
	}
	b.trials += s.Trials
}

// decodeAxes returns the axes in order, and the number of cells: 0 after a mistake.
func decodeAxes(b *block) (axes []axis, cells int) {
	matrix, ok := b.value("matrix")
	if !ok && b.has("matrix") && !matrix.IsWhollyKnown() {
		return nil, 0
	} else if !ok {
		return nil, 1
	} else if !isMapping(matrix) {
		b.fail(b.place("matrix"), "matrix must be an object", `Write matrix = { axis = ["a", "b"] }.`)
		return nil, 0
	}
	cells = 1
	types := condition.Fields{}
	for name, values := range matrix.Elements() {
		a := decodeAxis(b, name.AsString(), values)
		axes, cells = append(axes, a), min(cells*len(a.values), maxCells+1)
		types[a.name] = condition.Null
		for _, value := range a.values {
			types[a.name] = condition.Merge(types[a.name], condition.Of(plain(value), condition.Doubted))
		}
	}
	b.ownMatrix = condition.Object("matrix axis", types, condition.Closed)
	b.matrixType = condition.Merge(b.matrixType, b.ownMatrix)
	return axes, cells
}

func decodeAxis(b *block, name string, values cty.Value) axis {
	a, at := axis{name: name}, b.placeOf("matrix", name)
	if values.IsNull() || !values.CanIterateElements() {
		b.fail(at, fmt.Sprintf("the axis %q is not a list or a map", name), "Write %s = [a, b], or { label = value }.", name)
		return a
	}
	seen := map[string]bool{}
	for key, value := range values.Elements() {
		label := strconv.Itoa(len(a.values))
		switch {
		case isMapping(values):
			label = key.AsString()
		case value.Type() == cty.String && !value.IsNull():
			label = value.AsString()
		case value.IsNull() || value.Type().IsPrimitiveType():
			label = jsonText(plain(value))
		}
		if strings.ContainsFunc(label, unicode.IsControl) {
			label = strconv.Itoa(len(a.values)) // an id must fit on a command line
		}
		if seen[label] {
			b.fail(at, fmt.Sprintf("the axis %q has %q twice", name, label), "Two scenarios would share an id. Remove one, or label them: { label = value }.")
		}
		seen[label] = true
		a.labels, a.values = append(a.labels, label), append(a.values, value)
	}
	if len(a.values) == 0 {
		b.fail(at, fmt.Sprintf("the axis %q is empty", name), `The scenario would never run. Give the axis a value, or set skip = "reason".`)
	}
	return a
}

func isMapping(value cty.Value) bool { return value.Type().IsObjectType() || value.Type().IsMapType() }

// cellOf numbers the cells so that the last axis turns fastest.
func cellOf(name string, axes []axis, cell int) (id string, matrix cty.Value) {
	if len(axes) == 0 {
		return name, cty.EmptyObjectVal
	}
	parts, values := make([]string, len(axes)), make(map[string]cty.Value, len(axes))
	for i := len(axes) - 1; i >= 0; i-- {
		a := axes[i]
		pick := cell % len(a.values)
		cell /= len(a.values)
		parts[i], values[a.name] = a.name+"="+a.labels[pick], a.values[pick]
	}
	return name + "[" + strings.Join(parts, ",") + "]", cty.ObjectVal(values)
}

// decodeScenario decodes one cell. Input gathers the type of every cell's input.
func decodeScenario(b *block, input **condition.Type) *Scenario {
	b.require("category")
	b.attrs = append(b.attrs, "matrix")
	s := &Scenario{
		Category:    b.oneOf("category", "category", Categories()),
		Description: b.text("description"),
		Tags:        b.texts("tags"),
		Agent:       chooseAgent(b),
		Input:       b.data("input"),
		Env:         b.env("env"),
		Files:       decodeFiles(b),
		State:       decodeScenarioState(b),
		Limits:      decodeLimits(b, b.defaults),
		Skip:        decodeSkip(b),
		Waive:       decodeWaivers(b),
		Setup:       decodeHooks(b, "setup"),
		Teardown:    decodeHooks(b, "teardown"),
		Source:      b.source(),
	}
	*input = condition.Merge(*input, condition.Of(s.Input, condition.Closed))
	s.User = decodeUser(b, s.Agent)
	b.each("fault", labelled, func(b *block) {
		if !decodeModelFault(b, s) && !decodeEventFault(b, s) {
			s.Faults = append(s.Faults, decodeFault(b))
		}
	})
	b.each("answer", labelled, func(b *block) { s.Faults = append(s.Faults, decodeAnswer(b)) })
	s.Revoke = b.matchTools("revoke", b.texts("revoke")...)
	decodeModelUse(b, s)
	checkAgentFits(b, s)
	b.each("change", named, func(b *block) { s.Changes = append(s.Changes, decodeChange(b)) })
	b.each("approval", labelled, func(b *block) {
		b.require("decision")
		b.approvalPolicy("", b.label)
		if s.Approvals == nil {
			s.Approvals = map[string]ApprovalScript{}
		}
		s.Approvals[b.label] = append(s.Approvals[b.label], &Approval{
			Decision: b.oneOf("decision", "decision", decisions), Reason: b.text("reason"), Delay: b.duration("delay", 0, 0), Source: b.source(),
		})
	})
	expects := false
	b.each("expect", single, func(b *block) { s.Expect, expects = decodeExpect(b, b.trialScope(input)), true })
	misspelt := func(child *hclsyntax.Block) bool { return suggest.Typo(child.Type, []string{"expect"}) != "" }
	if !expects && !slices.ContainsFunc(b.syntax.Body.Blocks, misspelt) {
		b.fail(b.syntax.DefRange(), b.String()+" expects nothing", `Add a block such as expect { outcome = "completed" }.`)
	}
	return s
}

func chooseAgent(b *block) *Agent {
	name := b.oneOf("agent", "agent", b.agentNames)
	if value, ok := b.value("agent"); ok || b.has("agent") && !value.IsKnown() {
		return b.suite.Agents[name]
	}
	switch hosts := b.hostNames(); len(hosts) {
	case 1:
		return b.suite.Agents[hosts[0]]
	case 0:
		b.failNowhere("the suite has no agent", `Add a block such as agent "mine" { command = ["python3", "agent.py"] }.`)
	default:
		b.fail(b.syntax.DefRange(), b.String()+" names no agent", "Set agent to one of: %s.", strings.Join(hosts, ", "))
	}
	return nil
}

func decodeSkip(b *block) string {
	reason := b.text("skip")
	if _, isFlag := b.data("skip").(bool); isFlag {
		b.fail(b.place("skip"), "skip takes a reason", `Write skip = "why", or null to run the scenario.`)
	}
	return reason
}

func decodeFiles(b *block) string {
	files := b.text("files")
	if files == "" {
		return ""
	}
	if info, err := os.Stat(b.inSuite(files)); err != nil || !info.IsDir() {
		b.fail(b.place("files"), fmt.Sprintf("%q is not a folder", files), "files names a folder, relative to the suite's, that is copied into the trial's.")
	}
	return b.inSuite(files)
}
