package docs_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// tutorial returns the tutorial's code blocks in one language, in order.
func tutorial(t *testing.T, language string) []codeBlock {
	t.Helper()
	const path = "docs/tutorial.md"
	source, err := fs.ReadFile(checkout, path)
	must(t, err)
	return slices.DeleteFunc(parsePage(path, source).blocks, func(b codeBlock) bool { return b.language != language })
}

func TestTheTutorialRunsAsWritten(t *testing.T) {
	testkit.Need(t, "python3")
	agent, err := fs.ReadFile(checkout, "docs/tutorial/agent.py")
	must(t, err)
	var suite, output strings.Builder
	for _, block := range tutorial(t, "hcl") {
		suite.WriteString(block.text)
	}
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("agent.py", agent, 0o666))
	must(t, os.WriteFile("suite.hcl", []byte(suite.String()), 0o666))

	for _, block := range tutorial(t, "sh") {
		for command := range strings.Lines(block.text) {
			words, err := shellquote.Split(command)
			must(t, err)
			output.WriteString(testkit.Preflight(t, 0, nil, words[1:]...))
		}
	}
	testkit.Contains(t, output.String(), "7 scenarios", "reply_lost[committed=true]")

	// The page says that an agent which retries without reading fails both cells.
	blind := strings.Replace(string(agent), `call("get_order", order_id=order_id)`, `200, {"status": "paid", "total": 40}`, 1)
	must(t, os.WriteFile("agent.py", []byte(blind), 0o666))
	for _, id := range []string{"reply_lost[committed=true]", "reply_lost[committed=false]"} {
		testkit.Contains(t, testkit.Preflight(t, 1, nil, "run", "--only", id), "no_blind_retry")
	}
}
