package spec_test

import "testing"

const orderLocal = `locals { order = "find(state.orders, .id == args.id)" }`

func TestMistakesInLocals(t *testing.T) {
	for name, c := range map[string]struct{ suite, word, text string }{
		"in its own text":  {stepTool(`locals { a = "args.idd" }`), "idd", `Did you mean "id"?`},
		"in its name":      {stepTool(orderLocal, `result = "local.ordr"`), "ordr", `Did you mean "order"?`},
		"in its fields":    {stepTool(orderLocal, `locals { same = "local.order" }`, `reject "r" { when = "local.same.totl > 1" }`), "totl", `Did you mean "total"?`},
		"in its type":      {stepTool(`locals { id = "args.id" }`, `reject "r" { when = "local.id == 5" }`), "==", "mismatched types"},
		"used too early":   {stepTool(`locals { z = "local.order" }`, orderLocal), "local.order", "written above it"},
		"used by itself":   {stepTool(`locals { a = "local.a" }`), "local.a", "written above it"},
		"twice":            {stepTool(orderLocal, orderLocal), "order", "already sets it"},
		"the suite's name": {"locals { order = 1 }\n" + stepTool(orderLocal), "order", "The suite has a local"},
		"the suite's own":  {"locals { most = 1 }\n" + stepTool(`result = "local.most"`), "local.most", "${jsonencode(local.most)}"},
		"without quotes":   {stepTool(orderLocal, `result = local.order`), "local.order", "in quotes"},
		"hyphen":           {stepTool(`locals { a-b = 1 }`), "a-b", "underscore"},
		"row":              {stepTool(`locals { a = "row.id" }`), "row", "unknown name"},
		"outside simulate": {stepTool(orderLocal) + policy("t", `local.order == nil`), "local", "unknown name"},
		"in an inserted row": {
			moreTables + stepTool(orderLocal, `insert "log" { value = "local.order" }`) + invariant(`none(state.log, .who == 1)`), "who", "unknown log field",
		},
	} {
		t.Run(name, func(t *testing.T) { refused(t, c.suite, c.word, c.text) })
	}
}

func TestValidLocals(t *testing.T) {
	for name, suite := range map[string]string{
		"written order":  stepTool(block("locals", `z = 1; a = "local.z + 1"; none = null`), `result = "[local.a, local.none]"`),
		"all of them":    stepTool(orderLocal, `locals { all = "local" }`, `insert "orders" { value = "local.all" }`),
		"tested for nil": stepTool(`locals { id = "args.id" }`, orderLocal, `reject "r" { when = "local.id == nil || local.order?.total == nil" }`),
		"the suite's":    "locals { most = \"a\" }\n" + stepTool(`locals { most_id = "${jsonencode(local.most)}" }`),
	} {
		t.Run(name, func(t *testing.T) { valid(t, suite) })
	}
}
