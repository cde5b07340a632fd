package spec

import (
	"cmp"
	"maps"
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
	exit_code stdout stderr output agents duration_ms approvals calls usage events text json`)

// worldScope is what every expression sees.
func (l *loader) worldScope() condition.Fields {
	tables := condition.Fields{}
	for name := range l.rowTypes {
		tables[name] = condition.List(l.rowType(name))
	}
	variables := condition.Fields{}
	for name, value := range l.suite.Vars {
		variables[name] = condition.Of(value, condition.Doubted)
	}
	return condition.Fields{
		"state":  condition.Object("table", tables, condition.Closed),
		"var":    condition.Object("variable", variables, condition.Closed),
		"matrix": l.matrixType,
	}
}

// Nobody declares the fields of a row, so one that no row has is only a warning.
func (l *loader) rowType(table string) *condition.Type {
	return l.rowTypes[table].Names(table+" field", condition.Doubted)
}

// callScope is what an expression about a call to one of the tools sees.
func (l *loader) callScope(tools ...string) scope {
	return func() condition.Fields {
		fields := l.worldScope()
		maps.Copy(fields, condition.Fields{
			"args":    l.argsType(tools...),
			"tool":    l.toolType(),
			"effect":  condition.Name("effect", effects, condition.Closed),
			"agent":   l.agentType(),
			"role":    condition.Name("role", l.agentRoles(), condition.Typos),
			"effects": l.effectsType(),
		})
		return fields
	}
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
	fields := l.worldScope()
	maps.Copy(fields, condition.Fields{
		"input": nil, "output": nil, "usage": usageType(), "events": l.eventsType(),
		"outcome":   condition.Name("outcome", l.suite.Outcomes(), condition.Closed),
		"exit_code": condition.Number, "duration_ms": condition.Number,
		"stdout": condition.String, "stderr": condition.String,
		"agents": condition.List(l.agentType()),
		"calls":  l.callsType(l.anyArgsType()), "effects": l.effectsType(),
		"approvals": condition.List(condition.Object("field", condition.Fields{
			"policy":   condition.Name("policy", l.policyNames, condition.Closed),
			"tool":     l.toolType(),
			"args":     l.anyArgsType(),
			"decision": condition.Name("decision", decisions, condition.Closed),
			"by":       condition.String, "reason": condition.String,
		}, condition.Closed)),
	})
	return fields
}

// A committed call kept to its schema, so an argument that no schema allows is a mistake.
func (l *loader) effectsType() *condition.Type {
	if args := l.argsType(l.toolNames...); args.Fields() != nil {
		return l.callsType(args.Names("argument", condition.Closed))
	}
	return l.callsType(l.anyArgsType())
}

var gatewayCodes = strings.Fields(`unknown_tool invalid_arguments forbidden policy_denied
	approval_rejected approval_expired approval_missing idempotency_conflict`)

func (l *loader) callsType(args *condition.Type) *condition.Type {
	return condition.List(condition.Object("field", condition.Fields{
		"tool": l.toolType(), "agent": l.agentType(), "args": args,
		"status": condition.Number, "result": nil, "committed": condition.Bool,
		"code":       condition.Name("code", append(sortedKeys(l.codes), gatewayCodes...), condition.Typos),
		"fault":      condition.Name("fault", faultKinds, condition.Closed),
		"started_ms": condition.Number, "ended_ms": condition.Number,
	}, condition.Closed))
}

// An agent can call a tool that does not exist, so a condition may name one.
func (l *loader) toolType() *condition.Type {
	return condition.Name("tool", l.toolNames, condition.Typos)
}

func (l *loader) agentType() *condition.Type {
	return condition.Name("agent", l.agentNames, condition.Closed)
}

func (l *loader) argsType(tools ...string) *condition.Type {
	args := condition.Null
	for _, name := range tools {
		tool := l.suite.Tool(name)
		if tool == nil || tool.Input == nil {
			return nil
		}
		args = condition.Merge(args, tool.Input.values())
	}
	return args
}

// anyArgsType is for recorded calls, whose arguments may have broken their schema.
func (l *loader) anyArgsType() *condition.Type {
	args := condition.Null
	for _, tool := range l.toolNames {
		args = condition.Merge(args, cmp.Or(l.argsType(tool), condition.Null))
	}
	return args.Names("argument", condition.Typos)
}
