package spec

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/preflight/preflight/spec/condition"
)

func decodeExpect(b *block, seen scope) Expect {
	b.require("outcome")
	e := Expect{
		Outcome:         Expected[[]string]{Source: b.sources.source(b.place("outcome"))},
		OnlyIfCompleted: b.flag("only_if_completed", false),
		IgnoreRepeats:   b.flag("ignore_repeats", false),
		Effects:         decodeCounts(b, "effects"),
		Calls:           decodeCounts(b, "calls"),
		Reference:       decodeReference(b),
		Approvals:       decodeDecisions(b),
		Resilience:      decodeResilience(b),
	}
	for _, value := range b.oneOrMore("outcome") {
		if outcome := fmt.Sprint(value); b.known(b.placeOf("outcome", outcome), "outcome", outcome, b.suite.Outcomes()) {
			e.Outcome.Want = append(e.Outcome.Want, outcome)
		}
	}
	if values := b.oneOrMore("exit_code"); values != nil {
		e.ExitCode = expected(b, "exit_code", []int{})
		for _, value := range values {
			if b.whole(b.place("exit_code"), "exit_code", value, 0, b.highestExitCode()) {
				e.ExitCode.Want = append(e.ExitCode.Want, int(value.(float64)))
			}
		}
	}
	if tools := b.someTools("order"); tools != nil {
		e.Order = expected(b, "order", tools)
	}
	if tools := b.someTools("write_order"); tools != nil {
		e.WriteOrder = expected(b, "write_order", tools)
	}
	if policies := b.someOf("denied", "policy", b.policyNames); policies != nil {
		e.Denied = expected(b, "denied", policies)
	}
	b.each("assert", named, func(b *block) { e.Asserts = append(e.Asserts, decodeAssert(b, seen)) })
	b.each("artifact", named, func(b *block) { e.Artifacts = append(e.Artifacts, decodeArtifact(b, seen)) })
	b.each("judge", named, func(b *block) { e.Judges = append(e.Judges, decodeJudge(b)) })
	b.each("verify", named, func(b *block) {
		b.require("command")
		e.Verifies = append(e.Verifies, &Verify{Name: b.label, Command: b.command("command"), Source: b.source()})
	})
	return e
}

func expected[T any](b *block, name string, want T) *Expected[T] {
	return &Expected[T]{Want: want, Source: b.sources.source(b.place(name))}
}

func decodeCounts(b *block, name string) *Expected[map[string]Count] {
	object := b.object(name)
	if object == nil {
		return nil
	}
	counts := make(map[string]Count, len(object))
	for tool, value := range object {
		at := b.placeOf(name, tool)
		if !b.knownTool(at, tool) {
			continue
		}
		if t := b.suite.Tool(tool); name == "effects" && t != nil && t.Effect == Read && t.Signal == "" {
			b.fail(at, fmt.Sprintf("the read tool %q has no effects", tool), "Count it under calls.")
		}
		counts[tool] = decodeCount(b, at, name+"."+tool, value)
	}
	return expected(b, name, counts)
}

func decodeCount(b *block, at hcl.Range, name string, value any) (count Count) {
	if value == "any" {
		return nil
	}
	numbers, _ := value.([]any)
	if len(numbers) == 0 {
		numbers = []any{value}
	}
	for _, number := range numbers {
		n, ok := number.(float64)
		if !ok || n != math.Trunc(n) || n < 0 || n > maxCalls+1 {
			b.fail(at, fmt.Sprintf("%s cannot be %s", name, jsonText(value)), `Use a whole number from 0 to %d, a list of them, or "any".`, maxCalls+1)
			return nil
		}
		count = append(count, int(n))
	}
	return count
}

func decodeReference(b *block) *Expected[[]ReferenceCall] {
	const form = `Write reference = [{ tool = "name", args = { … } }].`
	data := b.data("reference")
	if data == nil {
		return nil
	}
	items, ok := data.([]any)
	if !ok {
		b.fail(b.place("reference"), "reference must be a list of calls", form)
	}
	var calls []ReferenceCall
	for i, item := range items {
		fields, _ := item.(map[string]any)
		name, named := fields["tool"].(string)
		args, isObject := fields["args"].(map[string]any)
		stray := slices.ContainsFunc(sortedKeys(fields), func(field string) bool { return field != "tool" && field != "args" })
		if !named || stray || !isObject && fields["args"] != nil {
			b.fail(b.place("reference"), fmt.Sprintf("call %d of the reference is not a tool and its args", i+1), form)
			continue
		}
		tool := b.suite.Tool(name)
		if !b.knownTool(b.placeOf("reference", name), name) || tool == nil || tool.Input == nil {
			continue
		}
		args = maps.Collect(maps.All(args))
		if tool.IdempotencyKey != "" && args[tool.IdempotencyKey] == nil {
			args[tool.IdempotencyKey] = fmt.Sprint("reference-", i+1) // only the agent knows its key
		}
		if err := tool.Input.Validate(args); err != nil {
			b.fail(b.placeOf("reference", name), fmt.Sprintf("call %d of the reference breaks the schema of %s", i+1, name), "%s.", err)
		}
		calls = append(calls, ReferenceCall{tool, args})
	}
	return expected(b, "reference", calls)
}

func decodeDecisions(b *block) *Expected[map[string]string] {
	object := b.object("approvals")
	if object == nil {
		return nil
	}
	wanted := make(map[string]string, len(object))
	for policy, value := range object {
		wanted[policy] = fmt.Sprint(value)
		b.approvalPolicy("approvals", policy)
		b.known(b.placeOf("approvals", wanted[policy]), "decision", wanted[policy], decisions)
	}
	return expected(b, "approvals", wanted)
}

func decodeAssert(b *block, seen scope) *Assert {
	b.require("condition")
	b.text("description")
	return &Assert{Name: b.label, Condition: b.condition("condition", seen), Message: b.text("message")}
}

func decodeArtifact(b *block, seen scope) *Artifact {
	artifact := &Artifact{
		Path:      b.label,
		Exists:    b.flag("exists", true),
		Schema:    b.schema("schema"),
		Condition: b.condition("condition", seen.with(condition.Fields{"text": condition.String, "json": nil})),
		Source:    b.source(),
	}
	if !filepath.IsLocal(artifact.Path) {
		b.fail(b.syntax.LabelRanges[0], fmt.Sprintf("%q is outside the trial's folder", artifact.Path), `Use a path relative to PREFLIGHT_WORKDIR, without "..".`)
	}
	return artifact
}
