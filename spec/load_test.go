package spec_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/spec"
)

// shop is a valid suite. Each test adds its own blocks in a second file.
const shop = `
agent "clerk" {
  command = ["true"]
  role    = "support"
}
state {
  orders = [{ id = "o-1", total = 10 }]
}
tool "get_order" {
  effect = "read"
  args   = { id = "string" }
  simulate { result = "find(state.orders, .id == args.id)" }
}
tool "refund" {
  effect   = "write"
  args     = { id = "string", amount = "number", note = "string?", count = "integer?", tags = "array?" }
  identity = ["id"]
  simulate { result = "{ok: true}" }
}
scenario "plain" {
  category = "happy_path"
  expect { outcome = "completed" }
}
`

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func load(t *testing.T, more string, options spec.Options) (*spec.Suite, spec.Diagnostics) {
	t.Helper()
	suite, err := spec.Load(folder(t, map[string]string{"shop.hcl": shop, "test.hcl": more}), options)
	mistakes, ok := errors.AsType[spec.Diagnostics](err)
	if err != nil && !ok {
		t.Fatalf("the error is not Diagnostics: %v", err)
	}
	return suite, mistakes
}

func valid(t *testing.T, more string) *spec.Suite {
	t.Helper()
	suite, mistakes := load(t, more, spec.Options{})
	if mistakes != nil {
		t.Fatalf("refused:\n%v", mistakes)
	}
	if len(suite.Warnings) > 0 {
		t.Fatalf("warned:\n%v", suite.Warnings)
	}
	return suite
}

// refused wants exactly one mistake, which underlines the word and says the text.
func refused(t *testing.T, more, word, text string) {
	t.Helper()
	_, mistakes := load(t, more, spec.Options{})
	if len(mistakes) != 1 {
		t.Fatalf("want one mistake, got %d:\n%v", len(mistakes), mistakes)
	}
	m := mistakes[0]
	if filepath.Base(m.Source.File) != "test.hcl" || m.Source.Text != strings.Split(more, "\n")[m.Source.Line-1] {
		t.Fatalf("wrong place:\n%v", mistakes)
	}
	if !strings.Contains(m.Source.Text[m.Column-1:][:m.Width], word) || !strings.Contains(mistakes.Error(), text) {
		t.Errorf("want %q underlined and %q said:\n%v", word, text, mistakes)
	}
}

// block writes a block whose lines are separated by semicolons.
func block(header, lines string) string {
	return header + " {\n" + strings.ReplaceAll(lines, "; ", "\n") + "\n}\n"
}

func scenario(lines string) string {
	return block(`scenario "s"`, `category = "retry"; expect { outcome = "completed" }; `+lines)
}

func expect(lines string) string {
	return block(`scenario "s"`, `category = "retry"; `+block("expect", `outcome = "completed"; `+lines))
}

func write(lines string) string {
	return block(`tool "t"`, `effect = "write"; identity = "all"; `+lines)
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ suite, word, text string }{
		{`polcy "p" {}`, "polcy", `Did you mean "policy"?`},
		{`trials = 3`, "trials", "outside any block"},
		{`tool "refund" {}`, "refund", "shop.hcl:14"},
		{`invariant { condition = "true" }`, "invariant", "needs one label"},
		{`invariant "i" { conditiom = "true" }`, "conditiom", `Did you mean "condition"?`},
		{`invariant "i" { condition = outcome == "x" }`, "outcome", "in quotes"},
		{`state { orders = [] }`, "orders", "duplicate table"},
		{`state { users = [1] }`, "[1]", "not a list of objects"},
		{`state { users = [{ a = 1, a = 2 }] }`, "a", "duplicate key"},
		{`secret "KEY" {}`, "KEY", "either value or from_env"},
		{`variable "v" {}`, "v", "has no value"},
		{block(`policy "p"`, `tools = ["refnd"]; action = "deny"; condition = "args.amount > 1"`), "refnd", `Did you mean "refund"?`},
		{block(`policy "p"`, `tools = ["pay_*"]; action = "deny"`), "pay_*", "matches no tool"},
		{block(`policy "p"`, `tools = ["*"]; action = "denny"`), "denny", `Did you mean "deny"?`},
		{block(`policy "p"`, `tools = ["*"]; action = "deny"; quorum = 2`), "2", "takes no quorum"},
		{write(`roles = ["suppoet"]; simulate {}`), "suppoet", `Did you mean "support"?`},
		{write(`args = { a = "strng" }; simulate {}`), "strng", `Did you mean "string"?`},
		{write(`reconcile_with = ["refund"]; simulate {}`), "refund", "not a read tool"},
		{write(block("simulate", `delete "ordrs" {}`)), "ordrs", `Did you mean "orders"?`},
		{write(`input_schema = { "$ref" = "other.json" }; simulate {}`), "$ref", "inside its own schema"},
		{block(`tool "t"`, `effect = "write"; simulate {}`), "t", "has no identity"},
		{block(`tool "t"`, `effect = "read"; `+block("simulate", `delete "orders" {}`)), "simulate", "changes state"},
		{scenario(`trials = 0`), "0", "from 1 to 1000000"},
		{scenario(`min_pass_rate = 0`), "0", "above 0"},
		{scenario(`timeout = 30`), "30", "not a duration"},
		{scenario(`budget { calls = 100001 }`), "100001", "to 100000"},
		{scenario(`agent = "clerc"`), "clerc", `Did you mean "clerk"?`},
		{scenario(`skip = true`), "true", "takes a reason"},
		{scenario(`files = "missing"`), "missing", "not a folder"},
		{scenario(`state = { order = [] }`), "order", `Did you mean "orders"?`},
		{scenario(`waive = { faults_fired = "x" }`), "faults_fired", "cannot be waived"},
		{scenario(`waive = { no_blind_retri = "x" }`), "no_blind_retri", `Did you mean "no_blind_retry"?`},
		{scenario(`matrix = { n = [] }`), "n", "is empty"},
		{scenario(`matrix = { n = [1, 1] }`), "n", "twice"},
		{scenario(`matrix = { size = [1, 2, 3] }; input = matrix.sise`), "sise", `Did you mean "size"?`},
		{scenario(`input = range(100001)`), "range", "at most"},
		{scenario(`fault "timout" { tool = "refund" }`), "timout", `Did you mean "timeout"?`},
		{scenario(`fault "slow" { tool = "refund" }`), "slow", "has no delay"},
		{scenario(`fault "stale_read" { tool = "refund" }`), "refund", "not a read tool"},
		{scenario(`fault "partial_write" { tool = "refund" }`), "refund", "with more than 1"},
		{scenario(block(`fault "error"`, `tool = "refund"; times = "allways"`)), "allways", `"always"`},
		{scenario(`change "c" { after = "refund" }`), "c", "changes nothing"},
		{scenario(`change "c" { notice = "x" }`), "c", "either after or during_approval"},
		{scenario(`approval "p" { decision = "approved" }`), "p", "unknown policy"},
		{block(`scenario "s"`, `category = "retry"`), "s", "expects nothing"},
		{block(`scenario "s"`, `category = "retry"; expect { outcome = "complete" }`), "complete", `Did you mean "completed"?`},
		{block(`scenario "s"`, `category = "retry"; expct { outcome = "completed" }`), "expct", `Did you mean "expect"?`},
		{expect(`effects = { refnd = 0 }`), "refnd", `Did you mean "refund"?`},
		{expect(`effects = { get_order = 0 }`), "get_order", "has no effects"},
		{expect(`exit_code = 256`), "256", "from 0 to 255"},
		{expect(`artifact "../x" {}`), "../x", "outside the trial's folder"},
	} {
		t.Run(c.text, func(t *testing.T) { refused(t, c.suite, c.word, c.text) })
	}
}

func TestAllMistakesComeAtOnceInOrder(t *testing.T) {
	_, mistakes := load(t, `invariant "i" { condition = "len(cals) > 0" }`+"\n"+scenario(`trials = 0; tagz = []`), spec.Options{})
	if len(mistakes) != 3 || mistakes[0].Source.Line != 1 || mistakes[1].Source.Line != 5 || mistakes[2].Source.Line != 6 {
		t.Errorf("want lines 1, 5 and 6:\n%v", mistakes)
	}
}

func TestMatrixIDs(t *testing.T) {
	for matrix, want := range map[string]string{
		`{ b = ["x", "y"], a = [1, 2.5] }`:  "s[a=1,b=x] s[a=1,b=y] s[a=2.5,b=x] s[a=2.5,b=y]",
		`{ size = { small = 1, big = 9 } }`: "s[size=big] s[size=small]",
		`{ row = [{ a = 1 }, { a = 2 }] }`:  "s[row=0] s[row=1]",
		`{ sent = [true, null] }`:           "s[sent=true] s[sent=null]",
	} {
		var ids []string
		for _, s := range valid(t, scenario("matrix = "+matrix)).Scenarios[1:] {
			ids = append(ids, s.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%s gives %s, want %s", matrix, got, want)
		}
	}
}

func TestWindowsFilesLoadTheSame(t *testing.T) {
	text := shop + scenario("input = <<EOT; one; two; EOT")
	var digests []string
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		suite, err := spec.Load(folder(t, map[string]string{"suite.hcl": saved}), spec.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := suite.Scenarios[1].Input; got != "one\ntwo\n" {
			t.Errorf("the input is %q", got)
		}
		digests = append(digests, suite.Digest)
	}
	if digests[0] != digests[1] {
		t.Error("the digests differ")
	}
}

func TestJoinedWindowsFilesLoseNoScenario(t *testing.T) {
	first := scenario(`input = "a mark in a text, \ufeff, is text"`)
	valid(t, strings.ReplaceAll(first, `\ufeff`, "\ufeff"))
	second := strings.Replace(strings.TrimSpace(first), `scenario "`, `scenario "second_`, 1)
	_, mistakes := load(t, first+"\ufeff"+second, spec.Options{})
	if len(mistakes) != 1 || !strings.Contains(mistakes.Error(), "byte order mark") || mistakes[0].Source.Line != 1+strings.Count(first, "\n") {
		t.Errorf("want the mark's line, got %v", mistakes)
	}
}
