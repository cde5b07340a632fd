package scripts_test

import (
	"encoding/json"
	"os"
	"regexp"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/rogpeppe/go-internal/testscript"

	_ "github.com/preflight/preflight/engine" // registers the faults and checks that suites name
	"github.com/preflight/preflight/spec"
)

func init() { commands["confirm"], commands["accepts"] = confirm, accepts }

// confirm FILE wants what init wrote to be formatted, and takes every suggestion in it.
func confirm(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: confirm FILE")
	}
	text := []byte(ts.ReadFile(args[0]))
	if string(hclwrite.Format(text)) != string(text) {
		ts.Fatalf("%s is not formatted", args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), regexp.MustCompile(`(?m)^  # (effect|identity|http_url) =`).ReplaceAll(text, []byte("  $1 =")), 0o666))
}

// accepts TOOL JSON wants the tool of the suite here to take these arguments, or with ! not to. The tool is not called.
func accepts(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: accepts TOOL JSON")
	}
	suite, err := spec.Load(ts.MkAbs("."), spec.Options{})
	ts.Check(err)
	var value any
	ts.Check(json.Unmarshal([]byte(args[1]), &value))
	if err := suite.Tool(args[0]).Input.Validate(value); (err != nil) != neg {
		ts.Fatalf("the schema's answer is: %v", err)
	}
}
