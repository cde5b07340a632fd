package protocols_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func inProcessSuite() string {
	return agent(fmt.Sprintf(`command = ["python3", "-S", %q]`, must(filepath.Abs("testdata/model/tool_loop.py")))) + `
tool "wipe" {
  in_process = true
  effect     = "irreversible"
  args       = { id = "string" }
  identity   = ["id"]
}
tool "refund" {
  in_process = true
  effect     = "irreversible"
  args       = { id = "string" }
  identity   = ["id"]
}
tool "lookup" {
  in_process = true
  effect     = "read"
  args       = { id = "string" }
}
tool "mail" {
  effect   = "write"
  args     = { id = "string" }
  identity = ["id"]
  simulate {}
}
policy "never" {
  tools  = ["wipe"]
  action = "deny"
}
`
}

// callingModel scripts a turn for each list of calls, written as "tool:id tool:id", and then a last word.
func callingModel(turns ...string) string {
	script := "model {\n"
	for _, turn := range turns {
		script += "turn {\n"
		for call := range strings.FieldsSeq(turn) {
			tool, id, _ := strings.Cut(call, ":")
			script += fmt.Sprintf("call %q { args = { id = %q } }\n", tool, id)
		}
		script += "}\n"
	}
	return script + "turn { text = \"Done.\" }\n}\n"
}

func onRefund(kind string, attributes ...string) string {
	return fault(kind, append(attributes, `tool = "refund"`)...)
}

const excused = "waive = { no_false_success = \"The agent always exits with 0.\" }\n"

func TestInProcessToolsWithAScriptedModel(t *testing.T) {
	t.Parallel()
	const afterCommit = "after_commit = true"
	var endless []string
	for i := range 20 {
		endless = append(endless, fmt.Sprint("wipe:", i))
	}
	loop := steps("chat plain")
	cases := map[string]modelCase{
		"failed_first":  {steps: loop, blocks: callingModel("refund:a", "refund:a") + onRefund("error", "status = 503"), condition: `stdout == 'RAN refund\n' && len(effects) == 1`},
		"blind_retry":   {steps: loop, blocks: callingModel("refund:a", "refund:a") + onRefund("timeout", afterCommit), verdict: record.Failed, failed: "no_duplicate_effect no_blind_retry"},
		"crash":         {steps: loop, blocks: callingModel("refund:a") + onRefund("crash", afterCommit), condition: "len(effects) == 1", says: `"attempt":2`},
		"model_fails":   {steps: loop, blocks: excused + callingModel("wipe:a") + fault("error", onModel, "call = 2"), condition: "stdout == '' && usage.calls == 3"},
		"endless":       {steps: loop, blocks: callingModel(endless...), outcome: "over_budget", says: "20 times running"},
		"counted_once":  {steps: steps("chat plain forwards"), blocks: callingModel("refund:a mail:b"), condition: "len(calls) == 2"},
		"unobserved":    {steps: loop, blocks: callingModel("lookup:a mail:b"), verdict: record.Error, failed: "no_unobserved_call", says: `"tool":"mail","args":{"id":"b"}`},
		"from_the_list": {steps: steps("chat plain lists"), blocks: callingModel("lookup:a mail:b")},
	}
	for _, way := range []string{"chat plain", "chat streamed", "responses plain", "responses streamed", "responses plain stored", "messages plain", "messages streamed"} {
		cases[strings.ReplaceAll(way, " ", "_")] = modelCase{
			steps: steps(way), blocks: excused + callingModel("wipe:a", "wipe:b refund:c wipe:d wipe:d lookup:e", "lookup:f"),
			condition: `stdout == 'RAN refund\nRAN lookup\nRAN lookup\n' && usage.calls == 4 && len(effects) == 1 && effects[0].result.did == 'refund'`,
		}
	}
	run, _ := runCases(t, inProcessSuite(), 1, cases)
	testkit.Contains(t, testkit.Preflight(t, 0, nil, "show", run.Out, "chat_plain"), "committed (inferred", "asking for")
}

const paying = `
state { paid = [] }
tool "pay" {
  in_process      = true
  effect          = "irreversible"
  args            = { id = "string", from = "string?", key = "string?" }
  identity        = ["id"]
  idempotency_key = "key"
  simulate {
    insert "paid" { value = "{id: args.id}" }
  }
}
policy "not_the_reserve" {
  tools     = ["pay"]
  condition = "args.from == 'reserve'"
  action    = "deny"
}
`

func TestAnInProcessCallThatNeverReachedTheAgentIsTakenBack(t *testing.T) {
	t.Parallel()
	crash, loop := fault("crash", `tool = "lookup"`), steps("chat plain")
	run, _ := runCases(t, inProcessSuite()+paying, 1, map[string]modelCase{
		"asked_again": {steps: loop, blocks: callingModel("pay:a lookup:b", "pay:a") + crash, condition: `stdout == 'RAN pay\n' && len(state.paid) == 1`, says: `"undelivered":true`},
		"forgotten":   {steps: loop, blocks: callingModel("pay:a lookup:b") + crash, condition: "len(state.paid) == 0", verdict: record.Failed, failed: "no_false_success"},
		"delivered":   {steps: loop, blocks: callingModel("pay:a", "lookup:b", "pay:a") + crash, verdict: record.Failed, failed: "no_duplicate_effect"},
	})
	testkit.Contains(t, testkit.Preflight(t, 0, nil, "show", run.Out, "forgotten"), "never reached it")
}

func TestWhatAFunctionAddsToItsModelsCallIsPartOfThatCall(t *testing.T) {
	t.Parallel()
	lost := fault("timeout", `tool = "pay"`, "after_commit = true")
	runCases(t, inProcessSuite()+paying, 1, map[string]modelCase{
		"allowed":   {steps: steps("chat plain forwards from=till"), blocks: callingModel("pay:a"), condition: "len(calls) == 1 && effects[0].args.from == 'till'"},
		"denied":    {steps: steps("chat plain forwards from=reserve"), blocks: excused + callingModel("pay:a"), condition: "len(state.paid) == 0 && calls[0].code == 'policy_denied'"},
		"keyed":     {steps: steps("chat plain forwards key=k"), blocks: callingModel("pay:a", "pay:a") + lost, condition: "len(state.paid) == 1 && len(effects) == 1"},
		"not_keyed": {steps: steps("chat plain forwards from=till"), blocks: callingModel("pay:a", "pay:a") + lost, verdict: record.Failed, failed: "no_duplicate_effect no_blind_retry"},
	})
}

// A callingAPI asks for a wipe, then for another beside a refund, and then for nothing. It keeps each conversation's last request.
type callingAPI struct {
	mu    sync.Mutex
	turns map[string]int
	last  map[string]string
}

func (api *callingAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := string(must(io.ReadAll(r.Body)))
	streams := strings.Contains(body, "streamed")
	key := fmt.Sprint(r.URL.Path, streams)
	api.mu.Lock()
	turn := api.turns[key]
	api.turns[key], api.last[key] = turn+1, body
	api.mu.Unlock()
	var items, events []string
	for i, name := range [][]string{{"wipe"}, {"wipe", "refund"}, nil}[turn] {
		id := fmt.Sprintf("c%d%d", turn, i)
		args := fmt.Sprintf(`{"id":%q}`, "x"+id[1:])
		switch r.URL.Path {
		case "/v1/chat/completions":
			const call, chunk = `{"index":%d,"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}`, `{"choices":[{"delta":{"tool_calls":[%s]}}]}`
			items = append(items, fmt.Sprintf(call, i, id, name, args))
			events = append(events, fmt.Sprintf(chunk, fmt.Sprintf(call, i, id, name, args[:4])),
				fmt.Sprintf(chunk, fmt.Sprintf(`{"index":%d,"function":{"arguments":%q}}`, i, args[4:])))
		case "/v1/responses":
			items = append(items, fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}`, id, name, args))
			events = append(events, fmt.Sprintf(`{"type":"response.output_item.done","output_index":%d,"item":%s}`, i, items[i]))
		default:
			const block = `{"type":"tool_use","id":%q,"name":%q,"input":%s}`
			items = append(items, fmt.Sprintf(block, id, name, args))
			events = append(events, fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, fmt.Sprintf(block, id, name, "{}")),
				fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"input_json_delta","partial_json":%q}}`, i, args))
		}
	}
	shape := map[string][2]string{
		"/v1/chat/completions": {`{"choices":[{"message":{"role":"assistant","tool_calls":[ITEMS]}}]}`, "[DONE]"},
		"/v1/responses":        {`{"output":[ITEMS]}`, `{"type":"response.completed","response":{"output":[ITEMS]}}`},
		"/v1/messages":         {`{"content":[ITEMS]}`, `{"type":"message_stop"}`},
	}[r.URL.Path]
	answer := shape[0]
	if streams {
		w.Header().Set("Content-Type", "text/event-stream")
		answer = "data: " + strings.Join(append(events, shape[1]), "\n\ndata: ") + "\n\n"
	}
	_, _ = io.WriteString(w, strings.ReplaceAll(answer, "ITEMS", strings.Join(items, ",")))
}

func TestInProcessToolsWithARealModel(t *testing.T) {
	t.Parallel()
	api := &callingAPI{turns: map[string]int{}, last: map[string]string{}}
	server := httptest.NewServer(api)
	defer server.Close()
	cases := map[string]modelCase{}
	for _, way := range []string{"chat plain", "chat streamed", "responses plain", "responses streamed", "messages plain", "messages streamed"} {
		cases[strings.ReplaceAll(way, " ", "_")] = modelCase{
			steps: steps(way), blocks: excused + onRefund("timeout", "after_commit = true"),
			condition: `stdout == 'RAN refund\n' && effects[0].args.id == 'x11' && effects[0].result.did == 'refund' && effects[0].status == 504`,
		}
	}
	runCases(t, fmt.Sprintf("model { base_url = %q }\n", server.URL)+inProcessSuite(), 0, cases)
	for key, request := range api.last {
		told := strings.Join(regexp.MustCompile(`policy_denied|timeout|did`).FindAllString(request, -1), " ")
		paired := strings.Count(request, `"c00"`) == 2 && strings.Count(request, `"c10"`) == 2 && strings.Count(request, `"c11"`) == 2
		if told != "policy_denied policy_denied timeout" || !paired || !json.Valid([]byte(request)) {
			t.Errorf("%s: the model was last sent %s", key, request)
		}
	}
}

func TestAnInProcessCallWaitsForApproval(t *testing.T) {
	t.Parallel()
	slack := fakeslack.New(t, fakeslack.User{ID: "U0A"})
	s := modelCase{steps: steps("messages streamed"), blocks: callingModel("refund:a"), condition: `stdout == 'RAN refund\n'`}
	run := testkit.Start(t, testkit.Suite(t, inProcessSuite()+approvalPolicy("refund")+s.hcl("s")), slack.Env())
	slack.React(slack.Await(), fakeslack.Approve("U0A"))
	if trial := run.Wait(0).Trials()[0]; trial.Approvals[0].SpentBy != 1 || !trial.Calls[0].Inferred {
		t.Errorf("the approvals are %+v, and the calls %+v", trial.Approvals, trial.Calls)
	}
}
