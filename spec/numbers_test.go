package spec_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

func TestANumberIsTheSameByEveryWayIntoASuite(t *testing.T) {
	texts := rapid.StringMatching(`-?(0|[1-9]\d{0,20}|[1-9]\d{30,45}|[1-9]\d{95,160}|[1-9]\d{400})(\.\d{1,25}|\.\d{95,160})?|-?[1-9](\.\d{1,40})?[eE][-+]?\d{1,2}`)
	for seed := range 150 {
		text := texts.Example(seed)
		var want any
		if err := jsonvalue.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		dir := folder(t, map[string]string{"a.json": `{"json_file": ` + text + `}`, "b.vars": "hcl_file = " + text})
		suite, mistakes := load(t, fmt.Sprintf(`
variable "flag" { type = number }
variable "flag_list" { type = list(number) }
variable "environment" { default = 0 }
variable "json_file" {}
variable "hcl_file" {}
variable "recorded" {}
state {
  t = [{
    literal = %s, json = jsondecode("%[1]s"), yaml = yamldecode("%[1]s"), csv = tonumber(csvdecode("n\n%[1]s")[0].n), written = %s,
    flag = var.flag, flag_list = var.flag_list[0], environment = var.environment,
    json_file = var.json_file, hcl_file = var.hcl_file, recorded = var.recorded,
  }]
}`, text, spec.Literal(want)), spec.Options{
			Vars: []string{"flag=" + text, "flag_list=[" + text + "]"}, Environ: []string{"PREFLIGHT_VAR_environment=" + text},
			VarFiles: []string{filepath.Join(dir, "a.json"), filepath.Join(dir, "b.vars")}, Values: map[string]any{"recorded": want},
		})
		if mistakes != nil {
			t.Fatal(mistakes)
		}
		exact, _ := new(big.Rat).SetString(text)
		for way, got := range suite.State["t"][0].(map[string]any) {
			written, _ := jsonvalue.NumberText(got)
			if n, ok := new(big.Rat).SetString(written); !ok || n.Cmp(exact) != 0 || got != want && len(text) < 100 {
				t.Errorf("seed %d, %s: %s became %#v, want %#v", seed, way, text, got, want)
			}
		}
	}
}

func TestArithmeticLeavesNoBinaryNoise(t *testing.T) {
	for expression, want := range map[string]string{
		"0.1 + 0.2": "0.3", "10.10 + 20.20": "30.3", "1 / 3": "0.3333333333333333", "1 / 3 * 3": "1", "1.1 * 1.1": "1.21",
		"1234567890123456789 + 1": "1234567890123456790", "12345678901234567.89 - 0.01": "12345678901234567.88",
		"pow(2, 63) - 1": "9223372036854775807", "pow(10, 18) + 1": "1000000000000000001", "pow(0.1, 1) * 3": "0.3", "tonumber(null)": "null",
	} {
		got, _ := json.Marshal(valid(t, "state { t = [{ n = "+expression+" }] }").State["t"][0].(map[string]any)["n"])
		if string(got) != want {
			t.Errorf("%s = %s, want %s", expression, got, want)
		}
	}
}

func TestSchemasTellLongNumbersFromTheirNeighbours(t *testing.T) {
	schema := valid(t, `
tool "t" {
  effect = "read"
  args = {
    id    = { enum = [1234567890123456789] }
    count = { type = "integer", maximum = 9223372036854775807 }
  }
  simulate { result = "1" }
}`).Tool("t").Input
	for args, want := range map[string]string{
		`{"id": 1234567890123456789, "count": 9223372036854775807}`:  "",
		`{"id": 1234567890123456788, "count": 1}`:                    "must be 1234567890123456789",
		`{"id": 1234567890123456789, "count": 9223372036854775808}`:  "maximum: got 9223372036854775808, want 9223372036854775807",
		`{"id": 1234567890123456789, "count": 1.000000000000000001}`: "want integer",
		`{"id": 1234567890123456789, "count": 1e99999999999}`:        "more than 10000 digits",
	} {
		var value any
		_ = jsonvalue.Unmarshal([]byte(args), &value)
		if err := schema.Validate(value); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
