package scripts_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/rogpeppe/go-internal/testscript"
)

// In these commands, a FILE that is only read may be stdout or stderr.

// says TEXT... is holds, for all that the last program printed.
func says(ts *testscript.TestScript, neg bool, args []string) {
	wantParts(ts, neg, ts.ReadFile("stdout")+ts.ReadFile("stderr"), args)
}

// holds FILE TEXT... wants every text in the file, or with ! none. Any run of white space counts as one space.
func holds(ts *testscript.TestScript, neg bool, args []string) {
	wantParts(ts, neg, ts.ReadFile(args[0]), args[1:])
}

var spaces = regexp.MustCompile(`\s+`)

func wantParts(ts *testscript.TestScript, neg bool, text string, parts []string) {
	if len(parts) == 0 {
		ts.Fatalf("no text to look for")
	}
	flat := spaces.ReplaceAllString(text, " ")
	for _, part := range parts {
		if strings.Contains(flat, spaces.ReplaceAllString(part, " ")) == neg {
			ts.Fatalf("found %q: %t, in:\n%.4000s", part, neg, text)
		}
	}
}

// json FILE EXPR... wants every Expr to be true. "it" is the file's value, and an object's fields are variables too.
// A .jsonl file is the list of its lines.
func jsonHolds(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: json FILE EXPR...")
	}
	env := jsonEnv(ts, args[0])
	for _, condition := range args[1:] {
		if got, err := expr.Eval(condition, env); got != true {
			ts.Fatalf("%s is %v (error: %v), in:\n%.4000s", condition, got, err, ts.ReadFile(args[0]))
		}
	}
}

// pick NAME FILE EXPR sets the variable to the value of an Expr like those of json.
func pick(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 3 {
		ts.Fatalf("usage: pick NAME FILE EXPR")
	}
	value, err := expr.Eval(args[2], jsonEnv(ts, args[1]))
	ts.Check(err)
	ts.Setenv(args[0], fmt.Sprint(value))
}

func jsonEnv(ts *testscript.TestScript, file string) map[string]any {
	text := ts.ReadFile(file)
	if strings.HasSuffix(file, ".jsonl") {
		text = "[" + strings.Join(slices.Collect(strings.Lines(text)), ",") + "]"
	}
	var value any
	ts.Check(json.Unmarshal([]byte(text), &value))
	env := map[string]any{"it": value}
	if fields, ok := value.(map[string]any); ok {
		maps.Copy(env, fields)
	}
	return env
}

// await FILE [REGEXP] waits until the file exists, and matches.
func await(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 1 || len(args) > 2 {
		ts.Fatalf("usage: await FILE [REGEXP]")
	}
	pattern := regexp.MustCompile("(?m)" + strings.Join(args[1:], ""))
	for deadline := time.Now().Add(90 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if data, err := os.ReadFile(ts.MkAbs(args[0])); err == nil && pattern.Match(data) {
			return
		}
	}
	ts.Fatalf("gave up waiting for %q", args)
}

// capture NAME FILE REGEXP sets the variable to the first group of the first match.
func capture(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 3 {
		ts.Fatalf("usage: capture NAME FILE REGEXP")
	}
	match := regexp.MustCompile("(?m)" + args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if len(match) < 2 {
		ts.Fatalf("no match for %s in %s", args[2], args[1])
	}
	ts.Setenv(args[0], match[1])
}

// repeat FILE COUNT TEXT [COUNT TEXT...] writes each text that many times. A text may hold Go's escapes, such as \n and \xff,
// and <n> and <n-1> for the number of the repetition, from 1, and the one before.
func repeat(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 3 || len(args)%2 == 0 {
		ts.Fatalf("usage: repeat FILE COUNT TEXT [COUNT TEXT...]")
	}
	var data []byte
	for pair := range slices.Chunk(args[1:], 2) {
		count, err := strconv.Atoi(pair[0])
		ts.Check(err)
		text := unescape(ts, pair[1])
		if !strings.Contains(text, "<n>") {
			data = append(data, strings.Repeat(text, count)...)
			continue
		}
		for n := range count {
			data = append(data, strings.NewReplacer("<n>", strconv.Itoa(n+1), "<n-1>", strconv.Itoa(n)).Replace(text)...)
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o666))
}

// replace FILE OLD NEW changes every OLD in the file, which must have one. Both may hold Go's escapes.
func replace(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 3 {
		ts.Fatalf("usage: replace FILE OLD NEW")
	}
	text, old := ts.ReadFile(args[0]), unescape(ts, args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s has no %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, unescape(ts, args[2]))), 0o666))
}

func unescape(ts *testscript.TestScript, text string) string {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	ts.Check(err)
	return text
}
