package scripts_test

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func init() { commands["keypair"], commands["steps"] = keyPair, steps }

// keypair NAME... writes NAME.pem and NAME.pub, and gives the suite's variable NAME the text of the latter.
func keyPair(ts *testscript.TestScript, _ bool, names []string) {
	for _, name := range names {
		public, err := testkit.WriteKeyPair(ts.MkAbs(name))
		ts.Check(err)
		ts.Setenv("PREFLIGHT_VAR_"+strings.ToUpper(name), public)
	}
}

// steps WORKFLOW writes the script of each named step of a GitHub workflow to a file, such as Run_the_suite.sh.
func steps(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: steps WORKFLOW")
	}
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(args[0])), &workflow))
	for _, job := range workflow.Jobs {
		for _, step := range job.Steps {
			if step.Name != "" && step.Run != "" {
				ts.Check(os.WriteFile(filepath.Join(ts.MkAbs("."), strings.ReplaceAll(step.Name, " ", "_")+".sh"), []byte(step.Run), 0o666))
			}
		}
	}
}
