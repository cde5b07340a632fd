package explore

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// faultMenu is tried at every call. Those that leave the result unknown are tried after the commit too.
var faultMenu = []injection{
	{column: "500", kind: fault.Error.Name, status: 500, afterCommit: true},
	{column: "503", kind: fault.Error.Name, status: 503},
	{column: "403", kind: fault.Error.Name, status: 403},
	{column: "rate limit", kind: fault.RateLimit.Name},
	{column: "timeout", kind: fault.Timeout.Name, afterCommit: true},
	{column: "disconnect", kind: fault.Disconnect.Name, afterCommit: true},
	{column: "malformed", kind: fault.Malformed.Name, afterCommit: true},
	{column: "crash", kind: fault.Crash.Name, afterCommit: true},
	{column: "503 outage", kind: fault.Error.Name, status: 503, lasting: true},
	{column: "lasting 403", kind: fault.Error.Name, status: 403, lasting: true},
	{column: "timeout outage", kind: fault.Timeout.Name, lasting: true, afterCommit: true},
	{column: "hang", kind: fault.Hang.Name, afterCommit: true},
}

const afterCommit = " after commit"

func columns() []string {
	var all []string
	for _, i := range faultMenu {
		all = append(all, i.column)
		if i.afterCommit {
			all = append(all, i.column+afterCommit)
		}
	}
	for _, i := range modelMenu {
		all = append(all, i.column)
	}
	return append(all, "ok: false", "inject", "empty", "stale", "row vanishes", "revoked", "rejected", "expired", saysNo)
}

// candidates returns all that can be done at the calls of a trial, and the steps that it took.
func (e *explorer) candidates(base *spec.Scenario, t *record.Trial) (all []injection, steps map[step]bool) {
	steps = map[step]bool{}
	seen, answered, written := map[string]int{}, map[string]int{}, false
	args := e.argsIn(t)
	for n := range t.Calls {
		c := &t.Calls[n]
		at := site{c.Tool, seen[c.Tool] + 1}
		for _, a := range t.Approvals {
			for _, decision := range []string{"rejected", "expired"} {
				if a.Call == c.Number && a.Decision != decision && !slices.ContainsFunc(all, func(i injection) bool { return i.policy == a.Policy && i.decision == decision }) {
					all = append(all, injection{site: at, column: decision, policy: a.Policy, decision: decision})
				}
			}
		}
		asksApproval := c.Signal == string(spec.SignalApproval)
		if c.Signal != "" && !asksApproval || c.RefusedBy != "" && c.RefusedBy != record.ByTool && c.RefusedBy != record.ByKey {
			continue
		}
		here, first := step{tool: c.Tool, attempt: c.Attempt}, len(all)
		if n > 0 {
			here.after, here.afterOK = t.Calls[n-1].Tool, t.Calls[n-1].OK()
		}
		for steps[here] {
			here.nth++
		}
		seen[c.Tool], steps[here] = at.nth, true
		switch {
		case c.FaultNumber > 0:
		case asksApproval:
			all = append(all, approvalFaultsAt(at)...)
		default:
			answered[c.Tool]++
			all = append(all, e.faultsAt(at, c, written)...)
			all = append(all, vanishings(at, answered[c.Tool], c, base.State)...)
			if c.OK() && !c.Write() {
				all = append(all, e.injectsAt(at, base, t, c, args)...)
			}
		}
		if at.nth == 1 && !asksApproval {
			all = append(all, injection{site: at, column: "revoked", revoke: true})
		}
		for i := range all[first:] {
			all[first+i].step = here
		}
		written = written || c.Committed
	}
	return append(all, e.modelFaults(t, steps)...), steps
}

// approvalFaultsAt fails a request for approval, and kills the agent before and after it is decided.
func approvalFaultsAt(at site) []injection {
	return []injection{
		{site: at, column: "500", kind: fault.Error.Name, status: 500},
		{site: at, column: "crash", kind: fault.Crash.Name},
		{site: at, column: "crash" + afterCommit, kind: fault.Crash.Name, afterCommit: true},
	}
}

func (e *explorer) faultsAt(at site, c *record.Call, written bool) (all []injection) {
	for _, i := range faultMenu {
		if i.kind == fault.Hang.Name && !e.Hang {
			continue
		}
		late := i
		i.site, i.afterCommit = at, false
		// An API that has begun to answer with a success has acted, and its client may well go by the status alone.
		if sentStatus := i.kind == fault.Malformed.Name && c.Write() && (c.Door == "rest" || c.Door == "cli"); !sentStatus {
			all = append(all, i)
		}
		if late.afterCommit && c.Write() {
			late.site, late.column = at, late.column+afterCommit
			all = append(all, late)
		}
	}
	if c.OK() {
		all = append(all, e.okFalseAt(at, c)...)
	}
	if c.Write() || !c.OK() {
		return all
	}
	empty := map[reflect.Kind]string{reflect.Slice: "[]", reflect.Map: "{}", reflect.String: "''"}
	if value := reflect.ValueOf(jsonvalue.Unpack(c.Result)); empty[value.Kind()] != "" && value.Len() > 0 {
		all = append(all, injection{site: at, column: "empty", kind: fault.Replace.Name, result: empty[value.Kind()]})
	}
	if written {
		all = append(all, injection{site: at, column: "stale", kind: fault.StaleRead.Name})
	}
	return all
}

// vanishings deletes each row that a read returned, just after it has.
func vanishings(at site, answered int, c *record.Call, state spec.State) (all []injection) {
	const most = 10 // a read of a whole table would swamp the rest
	if c.Write() {
		return nil
	}
	result := jsonvalue.Unpack(c.Result)
	for _, table := range slices.Sorted(maps.Keys(state)) {
		for _, row := range state[table] {
			if where := picking(row.(map[string]any)); len(all) < most && where != "" && holds(result, row) {
				all = append(all, injection{site: at, column: "row vanishes", table: table, where: where, answered: answered})
			}
		}
	}
	return all
}

func holds(value, row any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holds(item, row) })
	case map[string]any:
		return reflect.DeepEqual(value, row) || holds(slices.Collect(maps.Values(v)), row)
	}
	return false
}

// picking returns a condition for a row: its id, or else all its plain fields.
func picking(row map[string]any) (where string) {
	for _, name := range append([]string{"id"}, slices.Sorted(maps.Keys(row))...) {
		value, isNumber := jsonvalue.NumberText(row[name])
		if text, isText := row[name].(string); isText {
			value = strconv.Quote(text)
		} else if !isNumber {
			continue
		}
		if name == "id" {
			return "row.id == " + value
		} else if where != "" {
			where += " && "
		}
		where += fmt.Sprintf("row[%q] == %s", name, value)
	}
	return where
}
