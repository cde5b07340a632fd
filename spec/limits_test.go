package spec_test

import (
	"context"
	"errors"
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

func TestEndlessNumbersAreRefused(t *testing.T) {
	for _, expression := range []string{
		`tonumber(local.n)`, `tonumber("1e-600000000")`, `"x${local.n * 1}"`, `local.n + 1`, `"x${-local.n}"`, `local.n % 7`, `floor(local.n)`,
		`sum([1, local.n])`, `range(local.n)`, `format("%s %d", "a", local.n)`, `formatlist("%[1]f", [local.n])`,
		`parseint(format("%9999d%9999d", 1, 1), 10)`, `"x${1e300` + strings.Repeat(" * 1e300", 200) + `}"`,
	} {
		_, err := loadWith(t, `locals { n = "1e600000000" }`, "input = "+expression)
		if err == nil || !strings.Contains(err.Error(), "more than 10000 digits") {
			t.Errorf("%.40s: %v", expression, err)
		}
	}
	for kind, value := range map[string]string{
		"number": "1e600000000", "set(number)": `["1e600000000"]`, "object({a = tuple([number])})": `{a = ["1e600000000"]}`,
	} {
		if _, err := loadWith(t, `variable "n" { type = `+kind+` }`, "", "n="+value); err == nil || !strings.Contains(err.Error(), "number") {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestLoadingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	defer close(release)
	dir := folder(t, map[string]string{"shop.hcl": shop, "test.hcl": `secret "HELD" { value = "hush-hush" }`})
	hold := func(_, written string) string { cancel(); <-release; return written }
	if _, err := spec.LoadContext(ctx, dir, spec.Options{SecretValue: hold}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
