package formats_test

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

type junitResult struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type junitSuite struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Cases    []struct {
		Name    string        `xml:"name,attr"`
		Failure []junitResult `xml:"failure"`
		Error   []junitResult `xml:"error"`
		Skipped []junitResult `xml:"skipped"`
	} `xml:"testcase"`
}

// junit reads the file, and checks the counts of tests, failures, errors and skips that it states and that it holds.
func junit(t *testing.T, dir string, want [4]int) junitSuite {
	t.Helper()
	var file struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(read(dir, "junit.xml")), &file); err != nil {
		t.Fatal(err)
	}
	s, held := file.Suite, [4]int{}
	for _, c := range s.Cases {
		held = [4]int{held[0] + 1, held[1] + len(c.Failure), held[2] + len(c.Error), held[3] + len(c.Skipped)}
	}
	if stated := [4]int{s.Tests, s.Failures, s.Errors, s.Skipped}; stated != want || held != want {
		t.Fatalf("it states %v and holds %v, want %v:\n%s", stated, held, want, read(dir, "junit.xml"))
	}
	return s
}

func TestJUnitGivesEveryFailureItsOwnCalls(t *testing.T) {
	for _, c := range junit(t, run(t, failing, 1).Out, [4]int{24, 22, 0, 1}).Cases[:22] {
		n := strings.Trim(c.Name, "twice[n=]")
		has(t, c.Failure[0].Message, "no_duplicate_effect: book committed twice")
		has(t, c.Failure[0].Text, fmt.Sprintf(`call 2 book {"guest": "guest-%s"}`, n), "really   committed")
	}
}

func TestJUnitIsGreenOnlyIfTheRunPassed(t *testing.T) {
	if s := junit(t, run(t, passing+`gate { categories = ["happy_path"] }`, 0).Out, [4]int{2, 0, 0, 1}); s.Name != "hotel" {
		t.Errorf("a complete run is named %q", s.Name)
	}
	has(t, junit(t, run(t, gated, 1).Out, [4]int{4, 2, 0, 1}).Cases[1].Failure[0].Text, "decisions.calls_per_task is 1")
	has(t, junit(t, interrupted(t), [4]int{2, 0, 1, 1}).Name, "(partial run)")

	allSkipped := t.TempDir()
	write(t, allSkipped, "run.json", map[string]any{"format": 1, "scenarios": []any{map[string]any{"id": "s", "skip": "later"}}})
	write(t, allSkipped, "trials.jsonl")
	testkit.Preflight(t, 0, nil, "report", allSkipped)
	junit(t, allSkipped, [4]int{2, 0, 1, 1})
}

func TestHostileTextStaysTextInJUnit(t *testing.T) {
	s := junit(t, crafted(t, hostile[3], 3), [4]int{4, 2, 2, 0})
	has(t, s.Cases[1].Failure[0].Text, `]]></failure><EVIL a="'&\x1b\x00\r\a\u202e`)
	if all := fmt.Sprint(s); strings.ContainsAny(all, controls) {
		t.Errorf("a control character got through:\n%q", all)
	}
}
