package scripts_test

import (
	"encoding/json"
	"reflect"

	"github.com/expr-lang/expr"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func init() { commands["freeaddress"], commands["samejson"] = freeAddress, sameJSON }

// freeaddress NAME sets the variable to a loopback address where nothing listens.
func freeAddress(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: freeaddress NAME")
	}
	address, err := testkit.FindFreeAddress()
	ts.Check(err)
	ts.Setenv(args[0], address)
}

// samejson FILE FILE EXPR wants the Expr to have one value over the fields of both objects.
func sameJSON(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 3 {
		ts.Fatalf("usage: samejson FILE FILE EXPR")
	}
	var values [2]any
	for i, file := range args[:2] {
		var fields map[string]any
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &fields))
		value, err := expr.Eval(args[2], fields)
		ts.Check(err)
		values[i] = value
	}
	if !reflect.DeepEqual(values[0], values[1]) {
		ts.Fatalf("%s has %v, and %s has %v", args[0], values[0], args[1], values[1])
	}
}
