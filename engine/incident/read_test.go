package incident

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/preflight/preflight/spec"
)

// summary gives a line for the input and one for each call.
func summary(trace *Trace) string {
	lines := []string{"input " + oneLine(trace.input)}
	for _, c := range trace.calls {
		outcome := oneLine(c.Output)
		if c.Error != nil {
			outcome = "fails " + oneLine(c.Error)
		}
		lines = append(lines, c.Tool+" "+oneLine(c.Input)+" -> "+outcome)
	}
	return strings.Join(lines, "\n")
}

// In the archive, each trace is followed by its summary, or by the start of its error.
func TestFormats(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/formats.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		t.Run(archive.Files[i].Name, func(t *testing.T) {
			want := strings.TrimSpace(string(archive.Files[i+1].Data))
			trace, err := Read("f", string(archive.Files[i].Data), "")
			if err != nil && !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got the error %v\nwant %s", err, want)
			} else if err == nil && summary(trace) != want {
				t.Errorf("got\n%s\nwant\n%s", summary(trace), want)
			}
		})
	}
}

// otlp makes an export from spans written as "id parent name key=value…", in order of start.
func otlp(lines ...string) string {
	var spans []any
	for i, line := range lines {
		words := strings.Fields(line)
		var attributes []any
		for _, pair := range words[3:] {
			key, value, _ := strings.Cut(pair, "=")
			attributes = append(attributes, map[string]any{"key": key, "value": map[string]any{"stringValue": value}})
		}
		spans = append(spans, map[string]any{
			"traceId": "AAAAAAAAAAAAAAAAAAAAAQ==", "spanId": words[0], "parentSpanId": strings.Trim(words[1], "-"), "name": words[2],
			"startTimeUnixNano": i, "attributes": attributes,
		})
	}
	text, _ := json.Marshal(spans)
	return `{"resourceSpans": [{"scopeSpans": [{"spans": ` + string(text) + `}]}]}`
}

func TestSpans(t *testing.T) {
	const (
		pay     = "1 - pay gen_ai.tool.name=pay gen_ai.tool.call.result=ok"
		paid    = "input null\npay null -> \"ok\""
		timeout = "input null\npay null -> fails { message = \"\" status = 0 type = \"timeout\" }"
		asks    = "llm.input_messages.0.message.role=user llm.input_messages.0.message.content=Pay "
		calls   = "llm.%[1]s_messages.1.message.role=assistant llm.%[1]s_messages.1.message.tool_calls.0.tool_call.id=c1 " +
			`llm.%[1]s_messages.1.message.tool_calls.0.tool_call.function.name=pay llm.%[1]s_messages.1.message.tool_calls.0.tool_call.function.arguments={"n":1} `
		result = "llm.input_messages.2.message.role=tool llm.input_messages.2.message.tool_call_id=c1 llm.input_messages.2.message.content=ok"
		once   = "input \"Pay\"\npay { n = 1 } -> \"ok\""
		hi     = `{"role":"user","parts":[{"type":"text","content":"hi"}]}`
	)
	first, second := "7 - llm "+asks+fmt.Sprintf(calls, "output"), "8 - llm "+asks+fmt.Sprintf(calls, "input")+result
	for name, test := range map[string]struct{ trace, want string }{
		"inner error":              {otlp(pay, "2 1 mcp gen_ai.tool.name=pay error.type=timeout"), timeout},
		"inner error, then a log":  {otlp(pay, "2 1 POST error.type=timeout", "3 1 log"), timeout},
		"vague outer error":        {otlp(pay+" error.type=ToolError", "2 1 POST error.type=timeout"), timeout},
		"error behind an HTTP 200": {otlp(pay, "2 1 POST http.status_code=200", "3 2 mcp gen_ai.tool.name=pay error.type=timeout"), timeout},
		"retried to success":       {otlp(pay, "2 1 mcp gen_ai.tool.name=pay error.type=timeout", "3 1 mcp gen_ai.tool.name=pay"), paid},
		"cache miss":               {otlp(pay, "2 1 GET http.status_code=404", "3 1 POST"), paid},
		"error the server handled": {otlp(pay, "2 1 POST http.status_code=200", "3 2 db error.type=timeout"), paid},
		"circle of parents":        {otlp("1 2 pay gen_ai.tool.name=pay gen_ai.tool.call.result=ok", "2 1 x"), paid},
		"retriever inside a tool":  {otlp(pay, "2 1 docs openinference.span.kind=RETRIEVER"), paid},
		"only in messages":         {otlp(first, second), once},
		"in a span and messages":   {otlp(first, "1 - x openinference.span.kind=TOOL tool.name=pay", second), once},
		"with and without ids":     {otlp(strings.NewReplacer("7 -", "6 -", "=c1", "=").Replace(first), first, "1 - pay openinference.span.kind=TOOL", second), once},
		"Langfuse attributes": {otlp("2 - run langfuse.trace.input=Pay",
			`1 2 pay langfuse.observation.type=tool langfuse.observation.input={"n":1} langfuse.observation.output=ok`), once},
		"ADK": {otlp(`3 - call_llm gcp.vertex.agent.llm_request={"contents":[{"role":"user","parts":[{"text":"Pay"}]}]}`,
			`1 3 x gen_ai.tool.name=pay gcp.vertex.agent.tool_call_args={"n":1} gcp.vertex.agent.tool_response={"content":[{"type":"text","text":"ok"}],"isError":false}`), once},
		"latest message": {otlp("2 - chat gen_ai.input.messages=["+hi+"]", "3 - chat gen_ai.input.messages=["+hi+","+strings.Replace(hi, "hi", "Pay", 1)+"]",
			pay+` gen_ai.tool.call.arguments={"n":1}`), once},
	} {
		t.Run(name, func(t *testing.T) {
			trace, err := Read("f", test.trace, "00000000000000000000000000000001")
			if err != nil {
				t.Fatal(err)
			}
			if got := summary(trace); got != test.want {
				t.Errorf("got\n%s\nwant\n%s", got, test.want)
			}
		})
	}
}

func TestSuiteNeedNotDeclareARetriever(t *testing.T) {
	trace, err := Read("f", otlp("1 - docs openinference.span.kind=RETRIEVER output.value=ok"), "")
	if err != nil {
		t.Fatal(err)
	}
	for want, suite := range map[string]*spec.Suite{`answer "docs"`: nil, `"docs" is left out`: {}} {
		if scenario, _, err := trace.Scenario(Options{Name: "s", Suite: suite}); err != nil || !strings.Contains(string(scenario), want) {
			t.Errorf("want %s, got %v and\n%s", want, err, scenario)
		}
	}
}

func TestNamesProtobuf(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace.pb")
	if err := os.WriteFile(path, []byte("\n\x9a\x01\n\x15\n\x13\n\x0cservice.name\x12\x03\n\x01a"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(path, ""); err == nil || !strings.Contains(err.Error(), "OTLP in protobuf") {
		t.Errorf("got %v", err)
	}
}
