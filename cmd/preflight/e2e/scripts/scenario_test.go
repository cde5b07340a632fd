package scripts_test

import (
	"fmt"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// scenario NAME INPUT [SETTINGS [EXPECT]] adds a scenario to scenarios.hcl, so that a table of them takes a line each.
// Unless they say otherwise, it is a happy_path that must be completed.
// A semicolon stands for a line end, except within an HCL string.
func scenario(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 || len(args) > 4 {
		ts.Fatalf("usage: scenario NAME INPUT [SETTINGS [EXPECT]]")
	}
	args = append(args, "", "")
	input, settings, expect := strings.NewReplacer(";", "\n", "${", "$${").Replace(args[1]), args[2], args[3]
	if !strings.Contains(settings, "category =") {
		settings += `;category = "happy_path"`
	}
	if !strings.Contains(expect, "outcome =") {
		expect += `;outcome = "completed"`
	}
	parts := strings.Split(settings+";expect {;"+expect+";}", `"`)
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], ";", "\n")
	}
	path := ts.MkAbs("scenarios.hcl")
	earlier, _ := os.ReadFile(path)
	ts.Check(os.WriteFile(path, fmt.Appendf(earlier, "scenario %q {\ninput = %q\n%s\n}\n", args[0], input, strings.Join(parts, `"`)), 0o666))
}
