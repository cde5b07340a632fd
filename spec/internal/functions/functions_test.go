package functions

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/preflight/preflight/spec/internal/bounds"
)

func TestOurOwnFunctions(t *testing.T) {
	ctx := &hcl.EvalContext{Functions: All(Files{Read: func(string) (string, error) { return "Hi ${upper(name)}", nil }}, &bounds.Meter{})}
	for call, want := range map[string]string{
		`range(3)`: "[0,1,2]", `range(5, 1, -2)`: "[5,3]", `length(range(10000))`: "10000", `range(1e9)`: "at most", `range(0, 1, 0)`: "not 0",
		`[length("né"), length({a = 1}), sum([1, 2]), index(["a", "b"], "b")]`:                                                   "[2,1,3,1]",
		`[alltrue([]), alltrue([true, false]), anytrue([]), anytrue([true])]`:                                                    "[true,false,false,true]",
		`[coalesce("", null, "x"), one(["y"]), replace("a1", "/[0-9]/", "b")]`:                                                   `["x","y","ab"]`,
		`[base64decode(base64encode("é")), templatefile("t", { name = "you" })]`:                                                 `["é","Hi YOU"]`,
		`csvdecode("a, b,\n1,2,\n,,\n")`:                                                                                         `[{"a":"1","b":"2"}]`,
		`[lookup({ a = 1 }, "a"), lookup({ a = 1 }, "b", null)]`:                                                                 "[1,null]",
		`[distinct([2, "a", 2, "2"]), distinct([]), distinct([{a = [1]}, {a = [2]}, {a = [1.0]}]), distinct([null, "a", null])]`: `[["2","a"],[],[{"a":[1]},{"a":[2]}],[null,"a"]]`,
		`[setunion(["b"], ["a", "b"], []), tomap({b = 1, a = "x"}), tolist([1, true, "x"]), setproduct([1], ["a", 2])]`:          `[["a","b"],{"a":"x","b":"1"},["1","true","x"],[[1,"a"],[1,"2"]]]`,
		`[format("%s %d", "1e600000000", "2"), parseint("1e600000", 16), sum(["1", 2])]`:                                         `["1e600000000 2",509607936,3]`,
		`sort([["a"]])`:                  "string required",
		`lookup({ a = 1 }, "b")`:         "no such key",
		`csvdecode("a;b\n1,5;2")`:        `[{"a":"1,5","b":"2"}]`,
		`csvdecode("a\tb\tc\n1\t\t 3")`:  `[{"a":"1","b":"","c":" 3"}]`,
		`csvdecode("sep=|\na,b|c\n1|2")`: `[{"a,b":"1","c":"2"}]`,
		`csvdecode("a, b\n1, \"2, 3\"")`: `[{"a":"1","b":"2, 3"}]`,
		`csvdecode("a;x,b\n1;2, 3")`:     `[{"a;x":"1;2","b":" 3"}]`,
		`yamldecode("base: &b {n: 1, t: yes, s: 'no'}\non:\n  <<: *b\n  e:\n  l: |\n    x\n")`: `{"base":{"n":1,"s":"no","t":"yes"},"on":{"e":null,"l":"x\n","n":1,"s":"no","t":"yes"}}`,
		`jsondecode("[\n1,\n]")`:       "line 3 is not JSON",
		`csvdecode("Title\na,b\n1,2")`: "first row must name every column",
		`csvdecode("a,a\n1,2")`:        "two columns",
	} {
		expression, _ := hclsyntax.ParseExpression([]byte("jsonencode("+call+")"), "test", hcl.InitialPos)
		value, diags := expression.Value(ctx)
		if diags.HasErrors() && !strings.Contains(diags.Error(), want) {
			t.Errorf("%s: %v", call, diags)
		} else if !diags.HasErrors() && value.AsString() != want {
			t.Errorf("%s = %s, want %s", call, value.AsString(), want)
		}
	}
}
