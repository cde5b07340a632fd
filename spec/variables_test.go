package spec_test

import (
	"path/filepath"
	"testing"

	"github.com/preflight/preflight/spec"
)

func TestVariablePrecedence(t *testing.T) {
	dir := folder(t, map[string]string{"a.vars": "n = 3", "a.json": `{"n": 4}`})
	env, hcl, json := []string{"PREFLIGHT_VAR_N=2"}, filepath.Join(dir, "a.vars"), filepath.Join(dir, "a.json")
	for i, options := range []spec.Options{
		{}, {Environ: env}, {Environ: env, VarFiles: []string{hcl}}, {VarFiles: []string{hcl, json}},
		{Environ: env, VarFiles: []string{hcl}, Vars: []string{"n=5"}},
	} {
		suite, mistakes := load(t, block(`variable "n"`, "default = 1")+block("locals", "a = local.b; b = var.n")+scenario("input = local.a"), options)
		if mistakes != nil {
			t.Fatal(mistakes)
		}
		if got := suite.Scenarios[1].Input; got != float64(i+1) {
			t.Errorf("%+v gives %v", options, got)
		}
	}
}

func TestFunctions(t *testing.T) {
	for call, want := range map[string]any{
		`sum(range(1, 4))`: 6.0, `length(range(2000))`: 2000.0, `coalesce("", null, "a")`: "a",
		`replace("a1", "/[0-9]/", "b")`: "ab", `csvdecode("a,b,\n1,2,\n,,\n")[0].b`: "2", `can(csvdecode("a,a\n1,2"))`: false,
	} {
		if got := valid(t, scenario("input = "+call)).Scenarios[1].Input; got != want {
			t.Errorf("%s gives %v, want %v", call, got, want)
		}
	}
}
