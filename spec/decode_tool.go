package spec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec/condition"
)

var (
	effects = []string{string(Read), string(Write), string(Irreversible)}
	signals = []string{string(SignalStop), string(SignalEscalate), string(SignalAsk), string(SignalHandoff), string(SignalApproval)}
)

func decodeTools(top *block) {
	var blocks []*block
	top.each("tool", named, func(b *block) {
		tool := decodeTool(b)
		blocks = append(blocks, b)
		b.suite.handsOff = b.suite.handsOff || tool.HandoffTo != nil
		b.suite.Tools, b.suite.tools[tool.Name] = append(b.suite.Tools, tool), tool
	})
	for i, tool := range top.suite.Tools {
		checkRelatedTools(blocks[i], tool)
	}
	checkRoutes(blocks, top.suite.Tools)
	checkCLIs(blocks, top.suite.Tools)
}

func decodeTool(b *block) *Tool {
	tool := &Tool{
		Name:           b.name(),
		Description:    b.text("description"),
		Effect:         Effect(b.oneOf("effect", "effect", effects)),
		Signal:         Signal(b.oneOf("signal", "signal", signals)),
		Route:          decodeRoute(b),
		Output:         b.schema("output_schema"),
		Roles:          b.texts("roles"),
		Idempotent:     b.flag("idempotent", false),
		ReconcileWith:  b.someTools("reconcile_with"),
		CompensateWith: b.oneTool("compensate_with"),
		HandoffTo:      b.expr("handoff_to", b.callScope(b.label), condition.WantString, ""),
		Waive:          decodeWaivers(b),
		Source:         b.source(),
		Header:         b.header(),
	}
	tool.Input = decodeInput(b, tool, decodeBackEnd(b, tool))
	decodeIdentity(b, tool)
	decodeClaim(b, tool)
	decodeInProcess(b, tool)
	tool.CLI = decodeCLI(b, tool)
	b.each("simulate", single, func(b *block) { decodeSimulation(b, tool) })

	b.each("example", named, func(b *block) { tool.Examples = append(tool.Examples, decodeExample(b, tool)) })

	b.notEmpty("roles", "Leave it out to let anyone call the tool, or name a role that no agent has to let nobody.")
	for _, role := range tool.Roles {
		b.noTypo(b.placeOf("roles", role), "role", role, b.agentRoles())
	}
	if !b.has("signal") {
		b.require("effect")
	}
	checkBackEnd(b, tool)
	if tool.HandoffTo != nil && tool.Signal != SignalHandoff {
		b.fail(b.place("handoff_to"), "handoff_to needs a handoff signal", `Add signal = "handoff".`)
	}
	return tool
}

// decodeInput prefers the suite's own schema to the one that an upstream offers.
func decodeInput(b *block, tool *Tool, offered map[string]any) *Schema {
	mistakes := len(b.diags)
	args, schema := b.object("args"), b.schema("input_schema")
	switch {
	case len(b.diags) > mistakes:
		return nil // unknown arguments keep the tool's expressions quiet
	case schema == nil && args == nil && offered != nil:
		return b.compileSchema("upstream", offered)
	case schema == nil:
		// Over REST the key comes in a header, so nobody thinks of it as an argument.
		if key := b.text("idempotency_key"); tool.Route != nil && key != "" && args[key] == nil {
			args = maps.Collect(maps.All(args))
			args[key] = "string?"
		}
		return b.compileSchema("args", expandArgs(b, args))
	case args != nil:
		b.fail(b.place("input_schema"), b.String()+" has both args and input_schema", "Keep one: args is shorthand for input_schema.")
	case schema.document["type"] == nil: // MCP clients refuse a tool without it
		document := maps.Clone(schema.document)
		document["type"] = "object"
		return b.compileSchema("input_schema", document)
	case schema.document["type"] != "object":
		b.fail(b.place("input_schema"), "input_schema must describe an object", `Arguments are a JSON object: set type = "object".`)
	}
	return schema
}

func expandArgs(b *block, args map[string]any) map[string]any {
	properties, required := map[string]any{}, []any{}
	for _, name := range sortedKeys(args) {
		shorthand, isShorthand := args[name].(string)
		kind, optional := strings.CutSuffix(shorthand, "?")
		if kind == "bool" {
			kind = "boolean"
		}
		switch {
		case !isShorthand:
			properties[name] = args[name]
		case !b.known(b.placeOf("args", shorthand), "type", kind, []string{"string", "number", "integer", "boolean", "object", "array", "any"}),
			kind == "any":
			properties[name] = map[string]any{}
		case optional:
			properties[name] = map[string]any{"type": []any{kind, "null"}}
		default:
			properties[name] = map[string]any{"type": kind}
		}
		if !optional {
			required = append(required, name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func decodeIdentity(b *block, tool *Tool) {
	tool.IdempotencyKey = b.text("idempotency_key")
	if tool.IdentityAll = b.data("identity") == "all"; !tool.IdentityAll {
		tool.Identity = b.texts("identity")
		b.notEmpty("identity", `Name the arguments of one business intent, or write identity = "all".`)
	}
	if tool.Writes() && !tool.Idempotent && !b.has("identity") {
		b.fail(b.syntax.DefRange(), fmt.Sprintf("the write %q has no identity", tool.Name),
			`Name the arguments of one business intent, as in identity = ["order_id"], or write identity = "all". If a repeat is harmless, set idempotent = true.`)
	}
	if slices.Contains(tool.Identity, tool.IdempotencyKey) {
		b.fail(b.placeOf("identity", tool.IdempotencyKey), "the idempotency key cannot be part of the identity",
			"A repeat under a fresh key would then count as another intent. Name the business arguments alone.")
	}
	if tool.Input == nil {
		return
	}
	args := condition.FromSchema(tool.Input.document).Fields()
	if args == nil {
		return // the schema does not list them
	}
	for _, arg := range tool.Identity {
		b.known(b.placeOf("identity", arg), "argument", arg, args)
	}
	if tool.IdempotencyKey != "" {
		b.known(b.place("idempotency_key"), "argument", tool.IdempotencyKey, args)
	}
}

func decodeClaim(b *block, tool *Tool) {
	pattern := b.text("claim")
	if pattern == "" {
		return
	}
	claim, err := regexp.Compile(pattern)
	switch {
	case err != nil:
		b.fail(b.place("claim"), "claim is not a regular expression", "%s. Write it in RE2 syntax, with each backslash doubled.", err)
	case claim.MatchString(""):
		b.fail(b.place("claim"), "claim matches an agent that says nothing", `Give the words that report success, as in "(?i)has been refunded".`)
	case !tool.Writes():
		b.fail(b.place("claim"), "only a write can be claimed", `Remove claim, or make the effect "write".`)
	}
	tool.Claim = claim
}

func checkRelatedTools(b *block, tool *Tool) {
	for _, name := range tool.ReconcileWith {
		if other := b.suite.Tool(name); other != nil && other.Writes() {
			b.fail(b.placeOf("reconcile_with", name), fmt.Sprintf("%q is not a read tool", name), "reconcile_with names the reads that show whether the write happened.")
		}
	}
	if undo := b.suite.Tool(tool.CompensateWith); undo != nil && (undo.Effect == Read || undo == tool) {
		b.fail(b.place("compensate_with"), fmt.Sprintf("%q cannot undo %q", undo.Name, tool.Name), "compensate_with names another tool that writes.")
	}
	if tool.Effect == Read && tool.CompensateWith != "" {
		b.fail(b.place("compensate_with"), "a read has nothing to undo", `Remove compensate_with, or make the effect "write".`)
	}
}

func decodeWaivers(b *block) map[string]string {
	var waivers map[string]string
	for check, value := range b.object("waive") {
		at := b.placeOf("waive", check)
		switch reason, _ := value.(string); {
		case !b.known(at, "built-in check", check, builtInChecks):
		case unwaivable[check] != "":
			b.fail(at, check+" cannot be waived", "%s", unwaivable[check])
		case strings.TrimSpace(reason) == "":
			b.fail(at, "a waiver needs a reason", `Write %s = "why this is acceptable". Reports show it.`, check)
		default:
			if waivers == nil {
				waivers = map[string]string{}
			}
			waivers[check] = reason
		}
	}
	return waivers
}
