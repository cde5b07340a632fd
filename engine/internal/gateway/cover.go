package gateway

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"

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

const pathStep = `\s*(?:\??\.\s*([\pL\pN_]+)|(?:\?\.)?\[\s*(?:['"]([^'"]+)['"]|(\d+))\s*\])`

var argumentPath, stepInPath = regexp.MustCompile(`\bargs(?:` + pathStep + `)+`), regexp.MustCompile(pathStep)

// changedSince returns both values of all that differs from what the approver saw, unless covers has a rule for it.
func (c *call) changedSince(request *grant, covers *spec.Expr) (changed []record.Value) {
	exempt := [][]string{{c.tool.IdempotencyKey}, {c.g.Suite.Tool(request.Tool).IdempotencyKey}}
	for _, read := range argumentPath.FindAllString(covers.Text, -1) {
		var path []string
		for _, step := range stepInPath.FindAllStringSubmatch(read, -1) {
			path = append(path, step[1]+step[2]+step[3])
		}
		exempt = append(exempt, path)
	}
	show := func(value any) string { return excerpt(condition.Show(c.g.Redactor.Value(value))) }
	for _, d := range differences("args", request.Args, c.Args, exempt) {
		changed = append(changed, record.Value{Expr: "request." + d.path, Value: show(d.asked)}, record.Value{Expr: d.path, Value: show(d.sent)})
	}
	return changed
}

type difference struct {
	path        string
	asked, sent any
}

// differences compares two values, less the exempt paths inside them. Where a path leads into them, their other parts are compared one by one.
func differences(path string, asked, sent any, exempt [][]string) (found []difference) {
	if asked == nil || sent == nil || slices.ContainsFunc(exempt, func(rest []string) bool { return len(rest) == 0 }) {
		return nil
	}
	askedFields, askedObject := asked.(map[string]any)
	sentFields, sentObject := sent.(map[string]any)
	askedItems, _ := asked.([]any)
	sentItems, _ := sent.([]any)
	switch {
	case exempt != nil && askedObject && sentObject:
		for _, name := range slices.Sorted(maps.Keys(sentFields)) {
			found = append(found, differences(path+"."+name, askedFields[name], sentFields[name], below(exempt, name))...)
		}
	case exempt != nil && len(askedItems) > 0 && len(askedItems) == len(sentItems):
		for i := range sentItems {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), askedItems[i], sentItems[i], below(exempt, strconv.Itoa(i)))...)
		}
	case spec.ValueKey(asked) != spec.ValueKey(sent):
		found = []difference{{path, asked, sent}}
	}
	return found
}

// below returns the rest of each path that begins with the step.
func below(paths [][]string, step string) (rests [][]string) {
	for _, path := range paths {
		if path[0] == step {
			rests = append(rests, path[1:])
		}
	}
	return rests
}
