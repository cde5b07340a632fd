package spec_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/preflight/preflight/spec"
)

func TestOneFileKnowsWhatItLeftOut(t *testing.T) {
	const rule = `invariant "none" { condition = "len(effects) == 0" }`
	for name, c := range map[string]struct {
		head, other string
		want        []string
	}{
		"a rule of the same suite": {"", rule, []string{"other.hcl"}},
		"the suite's block":        {"", `suite "s" {}`, []string{"other.hcl"}},
		"a broken file":            {"", `scenario "t" {`, []string{"other.hcl"}},
		"an included file":         {`suite "s" { include = ["other.hcl"] }`, rule, nil},
		"another suite":            {`suite "s" {}`, `suite "t" {}` + shop, nil},
		"a file of variables":      {"", `amount = 5`, nil},
		"another program's file":   {"", `target "image" {}`, nil},
	} {
		dir := folder(t, map[string]string{"shop.hcl": c.head + shop, "other.hcl": c.other})
		suite, err := spec.Load(filepath.Join(dir, "shop.hcl"), spec.Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !slices.Equal(suite.OtherFiles, c.want) {
			t.Errorf("%s: left out %q, want %q", name, suite.OtherFiles, c.want)
		}
	}
	if suite := valid(t, rule); suite.OtherFiles != nil {
		t.Errorf("a whole folder left out %q", suite.OtherFiles)
	}
}

func TestTextOfAnIncludedScenario(t *testing.T) {
	common := folder(t, map[string]string{"shop.hcl": shop})
	dir := folder(t, map[string]string{"shop.hcl": `suite "s" { include = [` + spec.Literal(filepath.ToSlash(common)) + `] }`})
	suite, err := spec.Load(dir, spec.Options{})
	if err != nil {
		t.Fatal(err)
	} else if got := suite.TextOf(suite.Scenarios[0].Source); got != shop {
		t.Errorf("got %q", got)
	}
}
