package spec_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func policy(tools, condition string) string {
	return fmt.Sprintf("policy \"p\" {\ntools = [%q]\naction = \"deny\"\ncondition = %q\n}\n", tools, condition)
}

func invariant(condition string) string {
	return fmt.Sprintf(`invariant "i" { condition = %q }`, condition)
}

func schemaTool(schema string) string { return write("simulate {}; input_schema = " + schema) }

func TestValidCallConditions(t *testing.T) {
	for _, condition := range []string{
		`args.note == nil || args.note contains 'x'`, `(args.count ?? 0) > 1`, `args?.note != nil`, `'note' in args`,
		`args.count in [1, 2]`, `args.count in 1..3`, `args.count % 2 == 0`, `'a' in (args.tags ?? [])`, `args.tags == ['a']`,
		`args.tags[int(args.count)] == 'a'`, `len(args.tags[:int(args.count)]) > 0`, `len(take(args.tags, int(args.count))) > 0`,
		`len(1..int(args.count)) > 0`, `len(args.tags) == args.count`, `args == {id: 'a', amount: 1}`,
		`let o = find(state.orders, .id == args.id); o == nil || args.amount > o.total`,
		`find(state.orders, .id == args.id)?.total == 1`, `(args.note ?? false) == false`,
		`sum(filter(effects, .tool == 'refund'), .args.amount) + args.amount > 100`,
		`reduce(effects, #acc + .args.amount, 0) > 1`, `any(values(groupBy(effects, .args.id)), len(#) > 1)`,
		`any(state.orders, let o = #; count(effects, .args.id == o.id) > 1)`,
		`if tool == 'refund' { args.amount > 1 } else { false }`, `role not in ['support']`, `state.orders == []`,
		`max(args.amount, 1) > 2`, `args.id matches '^o-'`, `effects[-1].args.amount > 1`, `$env.tool == 'refund'`,
		`(find(state.orders, .id == args.id) ?? {}).total == 1`, `args.id in {a: 1}`, `round(args.amount) == 1`,
		`(first(effects) ?? {tool: 'none'}).tool == 'refund'`,
	} {
		t.Run(condition, func(t *testing.T) { valid(t, policy("*", condition)) })
	}
}

func TestValidNeighbours(t *testing.T) {
	for name, suite := range map[string]string{
		"undeclared role": write(`roles = ["admin"]; simulate {}`),
		"invented tool":   invariant(`none(calls, .tool == 'wipe_disk' || .args.invented == 1)`),
		"no fault":        invariant(`all(calls, .fault == nil || .fault == '')`),
		"mixed inputs":    block(`scenario "s"`, `category = "retry"; matrix = { i = ["a", { n = 1 }] }; input = matrix.i; `+block("expect", `outcome = "completed"; assert "a" { condition = "input == 'a' || input.n == 1" }`)),
		"tool by cell":    scenario(`matrix = { t = ["get_order", "refund"] }; ` + block(`fault "error"`, `tool = matrix.t; when = "tool != 'refund' || args.amount > 1"`)),
		"ref and anyOf":   schemaTool(`{ "$defs" = { A = { properties = { city = { type = "string" } } } }, properties = { to = { anyOf = [{ "$ref" = "#/$defs/A" }, { type = "null" }] } } }`) + policy("t", `args.to?.city == 'x'`),
		"recursive":       schemaTool(`{ properties = { next = { "$ref" = "#" } } }`) + policy("t", `args.next.next != nil`),
		"if and then":     schemaTool(`{ properties = { a = {} }, if = { required = ["a"] }, then = { properties = { reason = {} } } }`) + policy("t", `args.reason == nil`),
		"open schema":     schemaTool(`{ properties = { a = {} }, additionalProperties = true }`) + policy("t", `args.other == 1`) + invariant(`none(effects, .args.other == 1)`),
	} {
		t.Run(name, func(t *testing.T) { valid(t, suite) })
	}
}

func TestExpressionMistakes(t *testing.T) {
	const amount = `Did you mean "amount"?`
	for _, c := range []struct{ suite, word, text string }{
		{policy("refund", `args.amuont > 1`), "amuont", amount},
		{policy("*", `'amuont' in args`), "amuont", amount},
		{policy("*", `get(args, 'amuont') > 1`), "amuont", amount},
		{policy("*", `args.amount`), "args.amount", "must be boolean"},
		{policy("*", `args.amount == '5'`), "==", "mismatched types"},
		{policy("*", `args.note == null`), "null", "nil"},
		{policy("*", `role == 'suppoet'`), "suppoet", `Did you mean "support"?`},
		{policy("*", `len(state.ordrs) > 0`), "ordrs", `Did you mean "orders"?`},
		{invariant(`none(calls, .tool in ['refnd'])`), "refnd", `Did you mean "refund"?`},
		{invariant(`last(calls).args.amuont != 1`), "amuont", amount},
		{invariant(`none(effects, .args.amnt == 1)`), "amnt", amount},
		{invariant(`none(concat(calls, effects), .tol == 'x')`), "tol", `Did you mean "tool"?`},
		{invariant(`all(values(groupBy(effects, .tool)), none(#, .args.amuont == 1))`), "amuont", amount},
		{invariant(`groupBy(effects, .tool).refnd == nil`), "refnd", `Did you mean "refund"?`},
		{invariant(`none(calls, .code == 'policy_denid')`), "policy_denid", `Did you mean "policy_denied"?`},
		{invariant(`outcome != 'abortd'`), "abortd", `Did you mean "aborted"?`},
		{policy("*", `args.tags[args.count] == 1`), "count", "int(…)"},
		{invariant(`now() != nil`), "now", "differ from run to run"},
		{schemaTool(`{ properties = { amount = {} }, anyOf = [{ required = ["amount"] }] }`) + policy("t", `args.amuont == 1`), "amuont", amount},
		{schemaTool(`{ type = "object" }`) + invariant(`none(effects, .args.amuont == 1)`), "amuont", amount},
		{
			block(`scenario "other"`, `category = "retry"; matrix = { sent = [true] }; expect { outcome = "completed" }`) +
				expect(`assert "a" { condition = "matrix.sent != true" }`),
			"sent", "unknown matrix axis",
		},
	} {
		t.Run(c.word, func(t *testing.T) { refused(t, c.suite, c.word, c.text) })
	}
}

// stepTool is a write that takes the steps.
func stepTool(steps ...string) string {
	return write(`args = { id = "string", any = "object" }; ` + block("simulate", strings.Join(steps, "\n")))
}

const (
	signalTool = "tool \"escalate\" { signal = \"escalate\" }\n"
	moreTables = "state {\nlog = []\narchive = []\nusers = [{ address = { zip = \"1\" }, cards = [{ id = 1 }] }]\n}\n"
)

func TestWhatNeverOccursIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ suite, word, text string }{
		"tool in effects":       {invariant(`none(effects, 'wire' == .tool)`), "wire", "Choose from: refund"},
		"tool in a list":        {invariant(`'wire' not in map(effects, .tool)`), "wire", "unknown tool"},
		"tool by prefix":        {invariant(`none(effects, .tool startsWith 'wire')`), "wire", "no tool that occurs here"},
		"part of a tool's name": {invariant(`none(calls, .tool == 'order')`), "order", `Did you mean "get_order"?`},
		"tool in approvals":     {invariant(`none(approvals, .tool == 'get_order')`), "get_order", "No policy asks"},
		"tool in a policy":      {policy("refund", `tool == 'get_order'`), "get_order", "do not include it"},
		"tool in a fault":       {scenario(block(`fault "error"`, `tool = "*"; when = "tool == 'wire'"`)), "wire", "unknown tool"},
		"signal in effects":     {signalTool + invariant(`none(effects, .tool in ['escalate'])`), "escalate", "It is a signal"},
		"read in effects":       {policy("*", `none(effects, .tool == 'get_order')`), "get_order", "It is a read"},
		"read as an effect":     {invariant(`none(effects, .effect == 'read')`), "read", "only writes"},
		"role":                  {policy("*", `role != 'intern'`), "intern", "Choose from: support"},
		"code":                  {invariant(`none(calls, .code == 'not_found')`), "not_found", "unknown code"},
		"row field":             {invariant(`none(state.orders, .totl == 1)`), "totl", `Did you mean "total"?`},
		"row field in where":    {stepTool(`delete "orders" { where = "row.colour == 1" }`), "colour", "unknown orders field"},
		"nested row field":      {moreTables + invariant(`none(state.users, .address.zpi == '1')`), "zpi", `Did you mean "zip"?`},
		"inserted row field":    {moreTables + stepTool(`insert "log" { value = "{id: args.id}" }`) + invariant(`none(state.log, .who == 1)`), "who", "unknown log field"},
	} {
		t.Run(name, func(t *testing.T) { refused(t, c.suite, c.word, c.text) })
	}
}

func TestWhatMayOccurIsAccepted(t *testing.T) {
	for name, suite := range map[string]string{
		"signal in calls":    signalTool + invariant(`none(calls, .tool == 'escalate' && .effect == '')`),
		"made-up tool":       invariant(`none(calls, .tool == 'order' && .code == 'unknown_tool')`),
		"calls in a policy":  policy("refund", `none(calls, .tool == 'get_order' && .effect == 'read')`),
		"role of a tool":     write(`roles = ["admin"]; simulate {}`) + policy("*", `role != 'admin'`),
		"role of a variable": `variable "role" { default = "support" }` + "\n" + policy("*", `role != 'admin'`),
		"code of a fault":    scenario(block(`fault "error"`, `tool = "refund"; status = 404`)) + invariant(`none(calls, .code == 'not_found')`),
		"code of a reject":   stepTool(`reject "gone" {}`) + invariant(`none(calls, .code in ['gone', 'timeout', 'over_budget'])`),
		"code of a program":  write(`command = ["true"]`) + invariant(`none(calls, .code == 'card_declined')`),
		"field that is set":  stepTool(`update "orders" { set = "{held: true}" }`) + invariant(`none(state.orders, .held == true)`),
		"field of a change":  scenario(block(`change "c"`, `after = "refund"; update "orders" { set = "{held: true}" }`)) + invariant(`none(state.orders, .held == true)`),
		"scenario's own row": scenario(`state = { orders = [{ held = true }] }`) + invariant(`none(state.orders, .held == true)`),
		"unknown row":        stepTool(`insert "orders" { value = "args.any" }`) + invariant(`none(state.orders, .held == true)`),
		"unknown inner part": moreTables + stepTool(`update "users" { set = "{address: args.any}" }`) + invariant(`none(state.users, .address.city == '' || .cards == '')`),
		"table with no rows": moreTables + stepTool(`update "log" { set = "{a: 1}" }`) + invariant(`none(state.log, .b == 1)`),
		"copied row": moreTables + stepTool(`insert "archive" { value = "state.orders[0]" }`, `update "orders" { set = "{held: true}" }`) +
			invariant(`none(state.archive, .held == true)`),
		"row inside itself": stepTool(`update "orders" { set = "{was: row}" }`) + invariant(`none(state.orders, .was?.was?.total == 1)`),
	} {
		t.Run(name, func(t *testing.T) { valid(t, suite) })
	}
}

func TestValueThatIsNotAStringStandsForItself(t *testing.T) {
	suite := valid(t, write(`simulate { result = { a = null, b = [null, "null <é😀>\n", -1.5, 1e19] } }`))
	got, err := suite.Tool("t").Simulation.Result.Value(nil)
	if want := map[string]any{"a": nil, "b": []any{nil, "null <é😀>\n", -1.5, json.Number("10000000000000000000")}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
