package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec/condition"
)

// A scope gives the names that an expression sees. It is a function because
// expressions are checked last, when every table and matrix cell is known.
type scope func() condition.Fields

func (s scope) with(more condition.Fields) scope {
	return func() condition.Fields {
		fields := s()
		maps.Copy(fields, more)
		return fields
	}
}

// runTimeNames are those that only an Expr expression can see.
var runTimeNames = strings.Fields(`args state row tool effect agent role effects request input outcome
	exit_code stdout stderr output agents duration_ms approvals calls usage events files text json transcript said`)

// sharedTypes are those that every expression may see. Each is as large as the suite, so it is made once.
type sharedTypes struct {
	tables                                              condition.Fields // of state
	state, variables, tool, agent, role, event, anyArgs *condition.Type
	args                                                map[string]*condition.Type // by the names of their tools
}

func (l *loader) makeSharedTypes() {
	variables := condition.Fields{}
	for name, value := range l.suite.Vars {
		variables[name] = condition.Of(value, condition.Doubted)
	}
	l.types.tables = condition.Fields{}
	for table, rows := range l.rowTypes {
		l.setRowType(table, rows)
	}
	l.types.state = condition.Object("table", l.types.tables, condition.Closed)
	l.types.variables = condition.Object("variable", variables, condition.Closed)
	// This is for calls that have got past the gateway's test that their tool exists.
	l.types.tool = condition.Name("tool", append([]string{}, l.toolNames...), condition.Closed)
	l.types.agent = condition.Name("agent", l.agentNames, condition.Closed)
	l.types.event = condition.Name("event", append([]string{}, l.eventTypes...), condition.Closed)
	l.types.role, l.types.anyArgs = l.roleType(), l.anyArgsType()
}

func (l *loader) setRowType(table string, rows *condition.Type) {
	l.rowTypes[table] = rows
	l.types.tables[table] = condition.List(l.rowType(table))
}

// worldScope is what every expression sees.
func (l *loader) worldScope() condition.Fields {
	return condition.Fields{"state": l.types.state, "var": l.types.variables, "matrix": l.matrixType}
}

// rowType allows any field in a table that never has a row.
func (l *loader) rowType(table string) *condition.Type {
	if rows := l.rowTypes[table]; rows != condition.Null {
		return rows
	}
	return nil
}

// callScope is what an expression about a call to one of the tools sees.
func (l *loader) callScope(tools ...string) scope {
	return func() condition.Fields {
		fields := l.worldScope()
		maps.Copy(fields, condition.Fields{
			"args":    l.argsType(tools...),
			"tool":    l.types.tool,
			"effect":  condition.Name("effect", effects, condition.Closed),
			"agent":   l.types.agent,
			"role":    l.types.role,
			"effects": l.trialFields["effects"],
		})
		return fields
	}
}

// policyScope adds the earlier calls and words, and leaves out the tools that the policy does not guard.
func (l *loader) policyScope(name string, s scope) scope {
	return func() condition.Fields {
		fields := s()
		for _, name := range []string{"calls", "transcript", "said"} {
			fields[name] = l.trialFields[name]
		}
		fields["tool"] = l.guardedToolType([]*Policy{l.policies[name]}, "The policy's tools do not include it.")
		return fields
	}
}

// guardedToolType is for the tools of some policies. Why says what is wrong with naming another.
func (l *loader) guardedToolType(policies []*Policy, why string) *condition.Type {
	var guarded []string
	for _, policy := range policies {
		guarded = append(guarded, policy.Tools...)
		if policy.AskWith != "" {
			guarded = append(guarded, policy.AskWith)
		}
	}
	return condition.Never("tool", l.inWrittenOrder(guarded), func(name string) string {
		if l.isTool(name) {
			return why
		}
		return ""
	})
}

// trialScope is what a condition over a finished trial sees. An invariant has no one type of input.
func (l *loader) trialScope(input **condition.Type) scope {
	return func() condition.Fields {
		fields := maps.Clone(l.trialFields)
		if input != nil {
			fields["input"] = *input
		}
		return fields
	}
}

func (l *loader) finishedTrial() condition.Fields {
	asking := slices.DeleteFunc(slices.Clone(l.suite.Policies), (*Policy).asksNoApprover)
	fields := l.worldScope()
	maps.Copy(fields, conversationFields())
	maps.Copy(fields, condition.Fields{
		"input": nil, "output": nil, "usage": usageType(), "events": l.eventsType(), "files": filesType(),
		"outcome":   condition.Name("outcome", l.suite.Outcomes(), condition.Closed),
		"exit_code": condition.Number, "duration_ms": condition.Number,
		"stdout": condition.String, "stderr": condition.String,
		"agents": condition.List(l.types.agent),
		"calls":  l.attemptsType(), "effects": l.effectsType(),
		"approvals": condition.List(condition.Object("field", condition.Fields{
			"policy":   condition.Name("policy", l.policyNames, condition.Closed),
			"tool":     l.guardedToolType(asking, "No policy asks for its approval."),
			"args":     l.types.anyArgs,
			"decision": condition.Name("decision", decisions, condition.Closed),
			"by":       condition.String, "reason": condition.String,
		}, condition.Closed)),
	})
	return fields
}

// An agent can call a tool that does not exist, so a condition on calls may name one.
func (l *loader) attemptsType() *condition.Type {
	return l.callsType(condition.Name("tool", l.toolNames, condition.Invented), condition.Name("effect", effects, condition.Closed), l.types.anyArgs)
}

// Only writes commit. They kept to their schemas, so an argument that no schema allows is a mistake.
func (l *loader) effectsType() *condition.Type {
	var writes []string
	others := map[string]string{}
	for _, name := range l.toolNames {
		switch tool := l.suite.Tool(name); {
		case tool != nil && !tool.Writes() && tool.Signal != "":
			others[name] = "It is a signal, and effects holds only writes. Look for it in calls."
		case tool != nil && tool.Effect == Read:
			others[name] = "It is a read, and effects holds only writes. Look for it in calls."
		default:
			writes = append(writes, name)
		}
	}
	args := l.types.anyArgs
	if declared := l.argsType(l.toolNames...); declared.Fields() != nil {
		args = declared.Names("argument", condition.Closed)
	}
	effect := condition.Never("effect", []string{string(Write), string(Irreversible)}, func(name string) string {
		return map[Effect]string{Read: "effects holds only writes. Look for reads in calls."}[Effect(name)]
	})
	return l.callsType(condition.Never("tool", writes, func(name string) string { return others[name] }), effect, args)
}

func (l *loader) callsType(tool, effect, args *condition.Type) *condition.Type {
	return condition.List(condition.Object("field", condition.Fields{
		"number": condition.Number, "tool": tool, "effect": effect, "agent": l.types.agent, "args": args,
		"status": condition.Number, "code": l.codeType(), "result": nil, "committed": condition.Bool,
		"fault":      condition.Name("fault", faultKinds[OnTool], condition.Closed),
		"started_ms": condition.Number, "ended_ms": condition.Number,
	}, condition.Closed))
}

// builtInCodes are the gateway's, and those of the faults that explore can add to any suite.
var builtInCodes = strings.Fields(`unknown_tool invalid_arguments forbidden policy_denied over_budget preflight_error
	approval_rejected approval_expired approval_missing confirmation_required idempotency_conflict
	rate_limited timeout internal_error service_unavailable`)

func (l *loader) codeType() *condition.Type {
	codes := maps.Clone(l.codes)
	delete(codes, "")
	rule := condition.Closed
	if slices.ContainsFunc(l.suite.Tools, func(t *Tool) bool { return t.Upstream != nil || t.Command != nil }) {
		rule = condition.Typos // a real tool has codes of its own
	}
	return condition.Name("code", append(sortedKeys(codes), builtInCodes...), rule)
}

// roleType takes the roles of agents, and those that tools are kept for.
func (l *loader) roleType() *condition.Type {
	roles, rule := l.agentRoles(), condition.Closed
	for _, value := range l.suite.Vars {
		if text, ok := value.(string); ok && slices.Contains(roles, text) {
			rule = condition.Typos // another run may give the agent another role
		}
	}
	for _, tool := range l.suite.Tools {
		roles = append(roles, tool.Roles...)
	}
	return condition.Name("role", roles, rule)
}

func (l *loader) argsType(tools ...string) *condition.Type {
	key := strings.Join(tools, "\x00")
	if known, ok := l.types.args[key]; ok {
		return known
	}
	var all []*condition.Type
	for _, name := range tools {
		tool := l.suite.Tool(name)
		if tool == nil || tool.Input == nil {
			return nil
		}
		all = append(all, tool.Input.values())
	}
	l.types.args[key] = condition.MergeAll(all)
	return l.types.args[key]
}

// anyArgsType is for recorded calls, whose arguments may have broken their schema.
func (l *loader) anyArgsType() *condition.Type {
	var all []*condition.Type
	for _, tool := range l.toolNames {
		all = append(all, cmp.Or(l.argsType(tool), condition.Null))
	}
	return condition.MergeAll(all).Names("argument", condition.Typos)
}
