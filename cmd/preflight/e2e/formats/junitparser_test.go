//go:build integration

package formats_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const reader = `
import sys
from junitparser import JUnitXml
xml = JUnitXml.fromfile(sys.argv[1])
xml.update_statistics()
print("counted", xml.tests, xml.failures, xml.errors, xml.skipped)
for suite in xml:
    print([(p.name, p.value) for p in suite.properties()])
    for case in suite:
        for result in case.result:
            print(case.name, type(result).__name__, result.message, result.text)
`

func TestIntegrationJunitparserReadsTheXML(t *testing.T) {
	python := testkit.Need(t, filepath.Join(must(filepath.Abs(".venv")), "bin", "python"))
	for dir, wants := range map[string][]string{
		run(t, failing, 1).Out:    {"counted 24 22 0 1", "twice[n=21] Failure no_duplicate_effect", "call 2 book", "later Skipped not built yet"},
		run(t, gated, 1).Out:      {"counted 4 2 0 1", "assert.frugal Failure", "('verdict', 'failed')"},
		crafted(t, hostile[3], 3): {"counted 4 2 2 0", `]]></failure><EVIL a="'&\x1b\x00`, "('override', 'true')"},
	} {
		out, err := exec.Command(python, "-X", "utf8", "-c", reader, filepath.Join(dir, "junit.xml")).CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		has(t, string(out), wants...)
	}
}
