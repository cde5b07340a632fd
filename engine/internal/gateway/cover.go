package gateway

import (
	"maps"
	"net/http"
	"regexp"
	"slices"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// findCover looks for an approved, unused request that covers a call under an asked policy.
func (c *call) findCover(m match, env condition.Env) (refusal record.Answer, ok bool) {
	var changed []record.Value
	for _, grant := range c.g.grants {
		if grant.Policy != m.Name || grant.SpentBy != 0 {
			continue
		}
		c.g.refresh(grant)
		if grant.ruled() != record.Approved {
			continue
		}
		env["request"] = map[string]any{"args": grant.Args}
		covers, err := facts.Holds(m.Covers, env)
		if err != nil {
			m.ruling.Result = record.Errored
			return c.refuseUnjudged(err), false
		}
		if !covers {
			continue
		}
		changed = c.changedSince(grant, m.Covers)
		if changed == nil {
			m.ruling.Result, m.ruling.Approval = record.Approved, grant.Number
			c.spending = append(c.spending, grant)
			return record.Answer{}, true
		}
	}
	m.ruling.Result = record.Missing
	if changed != nil {
		m.ruling.Condition, m.ruling.Values = "the call's arguments equal the request's", changed
	} else if env["request"] != nil {
		m.ruling.Condition, m.ruling.Values = m.Covers.Text, facts.Explain(m.Covers, env, c.g.Redactor)
	}
	return c.refuse(record.ByBypass, http.StatusForbidden, "approval_missing",
		"The policy %s needs an approval that covers this call. Ask for one with %s.", m.Name, m.AskWith), false
}

var argumentRead = regexp.MustCompile(`\bargs\s*(?:\??\.\s*([\pL\pN_]+)|(?:\?\.)?\[\s*['"]([^'"]+))`)

// changedSince returns both values of each argument that differs from what the approver saw, unless covers has a rule for it.
func (c *call) changedSince(request *grant, covers *spec.Expr) (changed []record.Value) {
	exempt := []string{c.tool.IdempotencyKey, c.g.Suite.Tool(request.Tool).IdempotencyKey}
	for _, read := range argumentRead.FindAllStringSubmatch(covers.Text, -1) {
		exempt = append(exempt, read[1]+read[2])
	}
	show := func(value any) string { return excerpt(condition.Show(c.g.Redactor.Value(value))) }
	for _, name := range slices.Sorted(maps.Keys(c.Args)) {
		asked, sent := request.Args[name], c.Args[name]
		if asked != nil && sent != nil && !slices.Contains(exempt, name) && spec.ValueKey(asked) != spec.ValueKey(sent) {
			changed = append(changed, record.Value{Expr: "request.args." + name, Value: show(asked)}, record.Value{Expr: "args." + name, Value: show(sent)})
		}
	}
	return changed
}
