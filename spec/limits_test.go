package spec_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/spec"
)

func loadWith(t *testing.T, top, inScenario string, vars ...string) (*spec.Suite, error) {
	path := filepath.Join(t.TempDir(), "s.hcl")
	text := top + "\nagent \"a\" { command = [\"x\"] }\nscenario \"s\" {\ncategory = \"retry\"\n" + inScenario + "\nexpect { outcome = \"completed\" }\n}"
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return spec.Load(path, spec.Options{Vars: vars})
}

func TestBadValuesAreRefusedWithoutShowingSecrets(t *testing.T) {
	const positive = "variable \"n\" {\ndefault = 1\nvalidation {\ncondition = var.n > 0\nerror_message = \"It must be positive.\"\n}\n}"
	for _, c := range []struct{ top, scenario, set, says string }{
		{positive, "", "n=0", "It must be positive."},
		{positive, "", "n=many", "a number is required"},
		{positive, "matrix = { a = range(1000), b = range(1000), c = range(1000) }", "n=1", "too large"},
		{positive + "\nsecret \"S\" { value = \"hush-hush\" }", `env = { S = ["hush-hush"] }`, "n=1", `["*********"]`},
	} {
		if _, err := loadWith(t, c.top, c.scenario, c.set); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("want %q, got %v", c.says, err)
		}
	}
}

func TestAValueThatCannotBeTypedIsLabelledByIndex(t *testing.T) {
	suite, err := loadWith(t, "", `matrix = { prompt = ["hi", "two\nlines"] }`)
	if err != nil || suite.Scenarios[0].ID != "s[prompt=hi]" || suite.Scenarios[1].ID != "s[prompt=1]" {
		t.Errorf("got %+v, %v", suite, err)
	}
}
