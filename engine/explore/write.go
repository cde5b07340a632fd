package explore

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/preflight/preflight/spec"
)

var notInName = regexp.MustCompile(`[^\pL\pN]+`)

// name reads like small_refund_send_email_crash_after_commit.
func (p *probe) name(taken map[string]bool) string {
	words := []string{p.base.Name}
	for _, i := range p.injections {
		if i.no == nil && !i.onModel {
			words = append(words, cmp.Or(i.policy, i.tool))
		}
		words = append(words, i.column)
	}
	stem := []rune(notInName.ReplaceAllString(strings.Join(words, "_"), "_"))
	name := string(stem[:min(len(stem), 120)])
	for n, plain := 2, name; taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", plain, n)
	}
	taken[name] = true
	return name
}

func (e *explorer) write(findings []*finding) []byte {
	out := &bytes.Buffer{}
	if slices.ContainsFunc(findings, e.needsModelBlock) {
		out.WriteString("\nmodel {} # faults of the model need one\n")
	}
	for _, f := range findings {
		// A scenario that fails as it is written needs no twin.
		if len(f.injections) > 0 {
			e.writeScenario(out, f)
		}
	}
	return hclwrite.Format([]byte(e.plan.RedactSource(out.String())))
}

// writeScenario copies the text of the scenario that it came from, so that its variables and locals still count.
func (e *explorer) writeScenario(out *bytes.Buffer, f *finding) {
	line := func(format string, args ...any) { fmt.Fprintf(out, format+"\n", args...) }
	source := []byte(e.suite.TextOf(f.base.Source) + "\n")
	file, _ := hclsyntax.ParseConfig(source, "", hcl.InitialPos)
	blocks := file.Body.(*hclsyntax.Body).Blocks
	body := blocks[slices.IndexFunc(blocks, func(b *hclsyntax.Block) bool { return b.Type == "scenario" && b.Labels[0] == f.base.Name })].Body
	copyText := func(r hcl.Range) { line("%s", bytes.TrimRight(r.SliceBytes(source), "\n")) }

	line("\n# %s\n# It happened again in %d of %d trials.", strings.Join(strings.Fields(f.message), " "), f.reproduced, f.reruns)
	line("scenario %q {\ndescription = %s\ncategory = %q", f.name, spec.Literal(f.base.ID+", with "+strings.Join(f.faults(), ", and ")+"."), f.category())
	if len(f.base.Matrix) > 0 {
		cell := map[string]any{}
		for axis, value := range f.base.Matrix {
			cell[axis] = []any{value}
		}
		line("matrix = %s", spec.Literal(cell))
	}
	scenario := e.scenario(f.variant)
	if f.mayDoLess {
		scenario.Expect = atMost(scenario.Expect)
	}
	if f.no() != nil && len(f.no().unapproved) > 0 {
		line("# A try at %s is refused, so that it waits for no approver.", strings.Join(f.no().unapproved, " or "))
		scenario.Revoke = append(scenario.Revoke, f.no().unapproved...)
	}
	if len(scenario.Revoke) > 0 {
		line("revoke = %s", literals(scenario.Revoke))
	}
	if f.reproduced < f.reruns {
		line("trials = %d # it does not happen every time", 4*reruns)
	}
	rewritten := []string{"replies"}
	if len(scenario.Waive) > len(f.base.Waive) {
		rewritten = append(rewritten, "waive")
		reasons := map[string]any{}
		for check, reason := range scenario.Waive {
			reasons[check] = reason
		}
		line("waive = %s", spec.Literal(reasons))
	}
	for _, attr := range inOrder(body.Attributes) {
		if !slices.Contains(rewritten, attr.Name) && !slices.Contains([]string{"description", "category", "matrix", "revoke", "trials", "min_pass_rate", "consistent"}, attr.Name) {
			copyText(attr.SrcRange)
		}
	}
	f.writeUser(line, &scenario.User, body, source)
	var expect *hclsyntax.Body
	for _, block := range body.Blocks {
		replaced := block.Type == "approval" && slices.ContainsFunc(f.injections, func(i injection) bool { return i.policy == block.Labels[0] })
		if block.Type == "expect" {
			expect = block.Body
		} else if block.Type != "user" && !replaced && !slices.Contains(f.idle, block.DefRange().Start.Line) {
			line("")
			copyText(block.Range())
		}
	}
	for n, i := range f.injections {
		i.write(line, f.base, n+1)
	}
	line("\nexpect {\noutcome = %s", literals(scenario.Expect.Outcome.Want))
	if scenario.Expect.OnlyIfCompleted {
		line("only_if_completed = true")
	}
	if scenario.Expect.IgnoreRepeats {
		line("ignore_repeats = true")
	}
	if order := scenario.Expect.WriteOrder; order != nil {
		line("write_order = %s", literals(order.Want))
	}
	if effects := scenario.Expect.Effects; effects != nil {
		counts := map[string]any{}
		for tool, count := range effects.Want {
			counts[tool] = count.Value()
		}
		line("effects = %s", spec.Literal(counts))
	}
	if scenario.Expect.Reference != nil {
		copyText(expect.Attributes["reference"].SrcRange)
	}
	if f.no() != nil {
		for _, assert := range scenario.Expect.Asserts {
			line("\nassert %q {\ncondition = %s\nmessage = %s\n}", assert.Name, spec.Literal(assert.Condition.Text), spec.Literal(assert.Message))
		}
	} else if !f.altersTask() && !f.mayDoLess && !f.altersData() {
		for _, block := range expect.Blocks {
			if slices.Contains([]string{"assert", "artifact", "verify"}, block.Type) {
				line("")
				copyText(block.Range())
			}
		}
	}
	line("}\n}")
}

func (i injection) write(line func(string, ...any), base *spec.Scenario, number int) {
	switch {
	case i.revoke, i.no != nil:
	case i.policy != "":
		line("\napproval %q {\ndecision = %q\n}", i.policy, i.decision)
	case i.table != "":
		line("\nchange \"row_vanishes_%d\" {\nafter = %q\ncall = %d\n\ndelete %s {\nwhere = %s\n}\n}", number, i.tool, i.answered, spec.Literal(i.table), spec.Literal(i.where))
	default:
		line("\nfault %q {", i.kind)
		p := cmp.Or(i.planted, &planted{})
		for _, attr := range []struct {
			set  bool
			text string
		}{
			{i.onModel, "model = true"}, {!i.onModel, fmt.Sprintf("tool = %q", i.tool)}, {i.validJSON, "valid_json = true"},
			{i.fault(base).RewindScript, "rewind_script = true"},
			{p.fields != nil, "fields = " + literals(p.fields)}, {p.text != "", "text = " + spec.Literal(p.text)}, {p.marker != "", "marker = " + spec.Literal(p.marker)},
			{i.nth > 1, fmt.Sprint("call = ", i.nth)}, {i.status != 0, fmt.Sprint("status = ", i.status)}, {i.lasting, `times = "always"`},
			{i.afterCommit, "after_commit = true"}, {i.result != "", "result = " + spec.Literal(i.result)},
		} {
			if attr.set {
				line("%s", attr.text)
			}
		}
		line("}")
	}
}

func inOrder(attrs hclsyntax.Attributes) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(attrs), func(a, b *hclsyntax.Attribute) int { return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte })
}

func literals(texts []string) string {
	var values []any
	for _, text := range texts {
		values = append(values, text)
	}
	return spec.Literal(values)
}
