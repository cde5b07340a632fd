// Package numbers_test follows a number from a suite to the agent, real tools, the record and the reports.
package numbers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestMain(m *testing.M) {
	if number := os.Getenv("RELAY_NUMBER"); number != "" {
		relay(number)
		return
	}
	testkit.Main(m)
}

func TestAnyNumberArrivesUnchanged(t *testing.T) {
	numbers := []string{"9007199254740993", "-9223372036854775809", "1" + strings.Repeat("0", 39), "0.30000000000000004", "1.7976931348623157e308", "5e-324"}
	for _, shape := range []string{`-?[1-9]\d{18}`, `-?[1-9]\d{19,60}`, `-?(0|[1-9]\d{0,25})\.\d{0,30}[1-9]`, `-?[1-9](\.\d{1,25})?[eE][-+]?\d{1,2}`} {
		for seed := range 4 {
			numbers = append(numbers, rapid.StringMatching(shape).Example(seed))
		}
	}
	for _, number := range numbers {
		t.Run(number, func(t *testing.T) {
			t.Parallel()
			follow(t, number)
		})
	}
}

func follow(t *testing.T, number string) {
	holds := func(where, text string) {
		t.Helper()
		if !hasNumber(text, number) {
			t.Errorf("%s lacks the number:\n%.2000s", where, text)
		}
	}
	api := httptest.NewServer(echo(holds))
	defer api.Close()
	dir := testkit.Suite(t, string(must(os.ReadFile("testdata/suite.hcl")))+"locals { n = "+number+" }")
	run := testkit.Start(t, dir, nil, "--var", "agent="+must(os.Executable()), "--var", "api="+api.URL, "--var", "n="+number, "--var", "text="+number).Wait(1)
	trial := run.Trials()[0]
	if failed := run.Scenarios()[trial.Scenario].FailedChecks; !slices.Equal(failed, []string{"assert.shown"}) {
		t.Fatalf("failed %q, want only the assert:\n%s", failed, run.Stdout)
	}

	var lines []string
	for line := range strings.Lines(trial.Processes[0].Stdout.String()) {
		what, got, _ := strings.Cut(line, "\t")
		holds("the agent's "+what, got)
		lines = append(lines, what)
	}
	if calls := 3*len(tools) + 4; len(trial.Calls) != calls || !slices.Contains(lines, "stdio schema") {
		t.Fatalf("%d calls, want %d; the agent got %q", len(trial.Calls), calls, lines)
	}

	recorded := map[string]any{"input": trial.Input, "event": trial.Events[0].Data, "first row": trial.Tables[0].After[0], "new row": trial.Tables[0].After[1]}
	for _, call := range trial.Calls {
		recorded[fmt.Sprint("arguments of call ", call.Number)], recorded[fmt.Sprint("result of call ", call.Number)] = call.Args, call.Result
	}
	for what, value := range recorded {
		holds("the record's "+what, string(must(json.Marshal(value))))
	}

	// The variables are printed too, so only the assert's own value counts.
	shown := regexp.MustCompile("args\\.n\\W+(?:is|value)[^\\d-]{1,20}(" + numberPattern + ")")
	reports := map[string]string{"the terminal": run.Stdout, "show": testkit.Preflight(t, 0, nil, "show", run.Out, trial.Scenario)}
	testkit.Preflight(t, 0, nil, "report", run.Out) // from the record alone
	for _, name := range []string{record.HTMLReport, record.MarkdownReport, record.JUnitReport} {
		reports[name] = string(must(os.ReadFile(filepath.Join(run.Out, name))))
	}
	reports[record.HTMLReport] = html.UnescapeString(reports[record.HTMLReport]) // an exponent's + is written &#43;
	var report struct {
		Provenance struct{ Variables struct{ N json.RawMessage } } // it has no trial's values
	}
	testkit.Must(t, json.Unmarshal(must(os.ReadFile(filepath.Join(run.Out, record.JSONReport))), &report))
	holds(record.JSONReport, string(report.Provenance.Variables.N))
	for name, text := range reports {
		matches := shown.FindAllStringSubmatch(text, -1)
		if matches == nil {
			t.Errorf("%s does not show the value:\n%.1500s", name, text)
		}
		for _, match := range matches {
			holds(name, match[1])
		}
	}
}

const numberPattern = `-?\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3})?`

var anyNumber = regexp.MustCompile(numberPattern)

func hasNumber(text, number string) bool {
	want, _ := new(big.Rat).SetString(number)
	return slices.ContainsFunc(anyNumber.FindAllString(text, -1), func(found string) bool {
		got, _ := new(big.Rat).SetString(found)
		return got.Cmp(want) == 0
	})
}

// echo is a REST API and an MCP server that check what they are sent, and answer with it.
func echo(holds func(where, text string)) http.Handler {
	mux := http.NewServeMux()
	for pattern, read := range map[string]func(*http.Request) string{
		"GET /path/{n}": func(r *http.Request) string { return `{"n": ` + r.PathValue("n") + `}` },
		"GET /query":    func(r *http.Request) string { return `{"n": ` + r.FormValue("n") + `}` },
		"POST /body":    func(r *http.Request) string { return string(must(io.ReadAll(r.Body))) },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			sent := read(r)
			holds("the API's "+pattern, sent)
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, sent)
		})
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "echo"}, nil)
	server.AddTool(&mcp.Tool{Name: "on_mcp", InputSchema: json.RawMessage(`{"type": "object"}`)},
		func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			sent := call.Params.Arguments
			holds("the MCP server's call", string(sent))
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(sent)}}, StructuredContent: sent}, nil
		})
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	return mux
}
