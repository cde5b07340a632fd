package spec_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/preflight/preflight/spec"
)

const fuzzedSuite = `variable "n" { default = 1 }
variable "who" {
  type    = list(object({ id = string, vip = optional(bool, false) }))
  default = []
}
locals { ids = [for w in var.who : upper(w.id) if w.vip] }
agent "a" { command = ["x"] }
state { orders = [{ id = "o", total = 5 }] }
tool "pay" {
  effect   = "write"
  identity = ["id"]
  route    = "POST /pay/{id}"
  args     = { id = "string", amount = "number?" }
  simulate {
    update "orders" {
      where = "row.id == args.id"
      set   = "{paid: true}"
    }
  }
}
policy "cap" {
  tools     = ["p*"]
  action    = "deny"
  condition = "(args.amount ?? 0) > var.n"
}
scenario "s" {
  category = "retry"
  matrix   = { n = range(2) }
  input    = <<-T
    %{ for id in local.ids }${id}%{ endfor }
  T
  fault "timeout" { tool = "pay" }
  expect {
    outcome = "completed"
    assert "a" { condition = "count(calls, .tool == 'pay') == 1" }
  }
}
`

// A fuzzer must not be able to name files that the test did not make.
var readsFiles = regexp.MustCompile(`file`)

func saved(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func loadsOrExplains(t *testing.T, path string, options spec.Options) {
	suite, err := spec.Load(path, options)
	if mistakes, ok := errors.AsType[spec.Diagnostics](err); err != nil && (!ok || mistakes.Error() == "") {
		t.Errorf("the error %v is no list of mistakes", err)
	} else if err == nil && len(suite.Scenarios) == 0 {
		t.Error("a suite without scenarios loaded")
	}
}

func FuzzSuite(f *testing.F) {
	f.Add(fuzzedSuite)
	f.Add("scenario {\n}\nx = \"${\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if !readsFiles.MatchString(text) {
			loadsOrExplains(t, saved(t, dir, "s.hcl", text), spec.Options{})
		}
	})
}

func FuzzVariables(f *testing.F) {
	f.Add("n = 2\nwho = [{ id = \"a\", vip = true }]")
	f.Add(`{"n": 2, "who": [{"id": "a"}]}`)
	f.Add(`[{ id = "a" }]`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		suite := saved(t, dir, "s.hcl", fuzzedSuite)
		loadsOrExplains(t, suite, spec.Options{VarFiles: []string{saved(t, dir, "a.vars", text), saved(t, dir, "a.json", text)}, Vars: []string{"who=" + text}})
	})
}

func FuzzTiming(f *testing.F) {
	for _, seed := range []string{"30 2 * * 1-7", "*/15 0-6/2 29 FEB ?", "@daily", "@every 2d"} {
		f.Add(seed, uint32(1_700_000_000))
	}
	zone, err := time.LoadLocation("Europe/London")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		if timing, err := spec.ParseTiming(text, zone); err == nil {
			after := time.Unix(int64(seconds), 0)
			if next := timing.Next(after); !next.IsZero() && !next.After(after) {
				t.Errorf("after %v comes %v", after, next)
			}
		}
	})
}
