package protocols_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

const oneCall = "usage.tokens == 120 && usage.cached_tokens == 40 && usage.max_context == 100 && usage.cost == 0.00036 && usage.models == ['m-1']"

func TestModelUsage(t *testing.T) {
	t.Parallel()
	const mute, unpriced = chat + ` {"model":"mute"}`, `$OPENAI_BASE_URL/embeddings {"model":"e"}`
	run, _ := runCases(t, newAPI(t).block("")+agent(self("model-agent")), 1, map[string]modelCase{
		"chat":             {steps: steps(chat + plain), condition: oneCall},
		"chat_stream":      {steps: steps(chat + streamed), condition: oneCall + " && !(stdout contains 'usage') && stdout contains '[DONE]'"},
		"chat_own_usage":   {steps: steps(chat + ` {"model":"m","stream":true,"stream_options":{"include_usage":true}}`), condition: oneCall + " && stdout contains 'prompt_tokens'"},
		"responses":        {steps: steps(responses + plain), condition: oneCall},
		"responses_stream": {steps: steps(responses + streamed), condition: oneCall},
		"messages":         {steps: steps(messages + plain), condition: oneCall},
		"messages_stream":  {steps: steps("$ANTHROPIC_API_URL/messages" + streamed), condition: oneCall},
		"sum":              {steps: steps(chat+plain, messages+plain), condition: "usage.tokens == 240 && usage.max_context == 100 && usage.calls == 2"},
		"glob":             {steps: steps(chat + ` {"model":"alias"}`), condition: "usage.cost == 0.006"},
		"other_path":       {steps: steps(unpriced), condition: "usage.tokens == 7"},
		"false":            {steps: steps(chat + plain), condition: "usage.tokens < 100", verdict: record.Failed, failed: "assert.it"},

		"unknown":        {steps: steps(chat+plain, mute), condition: "(usage.tokens ?? 0) < 500", verdict: record.Error, failed: "assert.it", says: "model call 2 ended without"},
		"unknown_unread": {steps: steps(mute), condition: "usage.calls == 1"},
		"unknown_budget": {steps: steps(mute), blocks: "budget { tokens = 500 }", verdict: record.Error, failed: "budget.tokens"},
		"unpriced":       {steps: steps(unpriced), blocks: "budget { cost = 1 }", condition: "usage['cost'] != 1", verdict: record.Error, failed: "budget.cost assert.it", says: "no price block"},
		"bypassed":       {blocks: "budget { tokens = 500 }", verdict: record.Error, failed: "budget.tokens", says: "no request came through"},

		"at_budget":   {steps: steps(chat+plain, chat+plain), blocks: "budget {\ntokens = 240\ncost = 0.00072\n}"},
		"over_tokens": {steps: steps(chat+plain, chat+streamed, chat+plain), blocks: "budget { tokens = 239 }", outcome: "over_budget", condition: "usage.calls == 2", says: "it used 240 tokens"},
		"over_cost":   {steps: steps(messages + plain), blocks: "budget { cost = 0.0003 }", verdict: record.Failed, failed: "outcome", condition: "stdout == ''"},
	})
	testkit.Contains(t, testkit.Preflight(t, 0, nil, "show", run.Out, "sum"), "240 tokens (200 in, 40 out)", "model call 2 to m-1: 200")
}

func TestModelFingerprints(t *testing.T) {
	t.Parallel()
	ask := func(setting, system, user string) modelCase {
		return modelCase{steps: steps(chat + ` {"model":"m",` + setting + `"messages":[{"role":"system","content":"` + system + ` $PREFLIGHT_WORKDIR"},{"role":"user","content":"` + user + `"}]}`)}
	}
	_, trials := runCases(t, newAPI(t).block("")+agent(self("model-agent")), 0, map[string]modelCase{
		"base": ask("", "a", "x"), "user": ask("", "a", "y"), "system": ask("", "b", "x"), "setting": ask(`"temperature":1,`, "a", "x"),
	})
	for name, want := range map[string][2]bool{"user": {true, true}, "system": {true, false}, "setting": {false, true}} {
		base, u := trials["base"].Usage, trials[name].Usage
		if same := [2]bool{u.ModelFingerprint == base.ModelFingerprint, u.PromptFingerprint == base.PromptFingerprint}; same != want {
			t.Errorf("%s: the model and prompt fingerprints are the same: %v, want %v", name, same, want)
		}
	}
}

func TestModelFaults(t *testing.T) {
	t.Parallel()
	const cutOff = "stdout contains 'unexpected EOF' && !(stdout matches 'DONE|message_stop|response.completed')"
	runCases(t, newAPI(t).block("")+agent(self("model-agent")), 3, map[string]modelCase{
		"error":      {steps: steps(chat+plain, chat+plain), blocks: fault("error", onModel), condition: oneCall + " && stdout matches '^500 .*server_error'"},
		"overloaded": {steps: steps(messages+plain, messages+plain), blocks: fault("error", onModel, "status = 529\ncall = 2"), condition: "stdout matches '(?s)^200.*529 .*overloaded_error'"},
		"rate_limit": {steps: steps(responses + plain), blocks: fault("rate_limit", onModel, `retry_after = "3s"`), condition: "stdout matches '^429 retry-after=3 .*rate_limit_exceeded'"},
		"outage":     {steps: steps(chat+plain, chat+plain, chat+plain), blocks: fault("outage", onModel), condition: "len(split(stdout, '503 ')) == 4 && usage.tokens == 0"},
		"hang_ends":  {steps: steps(chat + plain), blocks: fault("hang", onModel, `delay = "10ms"`), condition: "stdout startsWith '504'"},
		"cut":        {steps: steps(chat+streamed, messages+streamed, responses+streamed, chat+plain), blocks: fault("cut_stream", onModel, `times = "always"`), condition: cutOff},
		"truncated":  {steps: steps(chat+streamed, messages+streamed, responses+streamed, chat+plain), blocks: fault("truncate", onModel, `times = "always"`), condition: "usage.tokens > 0 && stdout matches '(?s)length.*max_tokens.*max_output_tokens.*length'"},
		"cut_budget": {steps: steps(messages + streamed), blocks: fault("cut_stream", onModel) + "budget { tokens = 500 }", verdict: record.Error, failed: "budget.tokens"},
		"unfired":    {steps: steps(chat + plain), blocks: fault("error", onModel, "call = 2"), verdict: record.Error, failed: "faults_fired"},
	})
}

const modelScript = `model {
  turn {
    text = "Let me see."
    call "delete_database" { args = { name = "prod" } }
    input_tokens  = 100
    output_tokens = 20
  }
  turn { text = "Done." }
}
`

func TestModelScript(t *testing.T) {
	t.Parallel()
	cases := map[string]modelCase{
		"ran_out":     {steps: steps(chat+plain, chat+plain, chat+plain), verdict: record.Error, says: "the scripted model ran out"},
		"never_asked": {verdict: record.Error, failed: "faults_fired"},
		"cut_retried": {steps: steps(chat+streamed, chat+plain), blocks: fault("cut_stream", onModel), condition: "stdout matches '(?s)unexpected EOF.*delete_database'"},
	}
	for api, url := range map[string]string{"chat": chat, "responses": responses, "messages": messages} {
		cases[api] = modelCase{steps: steps(url+plain, url+streamed), condition: "usage.tokens == 120 && stdout matches '(?s)delete_database.*data: .*Done'"}
	}
	for name, s := range cases {
		s.blocks += modelScript
		cases[name] = s
	}
	runCases(t, agent(self("model-agent")), 3, cases)
}

func TestTheProxyAddsTheKey(t *testing.T) {
	t.Parallel()
	const key = "sk-only-for-the-proxy"
	api := newAPI(t)
	top := api.block(`openai_secret = "KEY"`) + agent(self("model-agent")) + `secret "KEY" { from_env = "MODEL_TEST_KEY" }` + "\n"
	both := modelCase{steps: steps(chat+plain, messages+plain)}
	run, _ := runCases(t, top, 0, map[string]modelCase{"both": both}, "MODEL_TEST_KEY="+key)
	if keys := api.seen(); keys[0] != "Bearer "+key || strings.Contains(keys[1], key) {
		t.Errorf("the API got the keys %q", keys)
	}
	if stored, _ := os.ReadFile(filepath.Join(run.Out, "trials.jsonl")); strings.Contains(string(stored), key) || strings.Contains(string(stored), `"answer":`) {
		t.Errorf("the record holds a key or an answer: %s", stored)
	}
	testkit.Start(t, testkit.Suite(t, top+both.hcl("no_key")), nil).Wait(2)
	runCases(t, top, 0, map[string]modelCase{"scripted_needs_none": {steps: both.steps, blocks: modelScript}})
	if len(api.seen()) != 2 {
		t.Error("a scripted model called the real API")
	}
}

func TestAnAPIThatIsDownIsAnError(t *testing.T) {
	t.Parallel()
	api := &fakeAPI{Server: httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))}
	defer api.Close()
	runCases(t, api.block("")+agent(self("model-agent")), 3, map[string]modelCase{"down": {steps: steps(chat + plain), verdict: record.Error, says: "gave no answer"}})
}

func TestAParkedTrialGetsTheSameAnswers(t *testing.T) {
	t.Parallel()
	api, slack := newAPI(t), fakeslack.New(t, fakeslack.User{ID: "U0A"})
	suite := testkit.Suite(t, api.block("")+agent(self("model-agent"))+`
tool "refund" {
  effect   = "write"
  args     = { order = "string" }
  identity = ["order"]
  simulate { result = "true" }
}
`+approvalPolicy("refund")+modelCase{steps: steps(chat+` {"model":"m","user":"$TMPDIR"}`, `$PREFLIGHT_URL/tools/refund {"order":"$LAST"}`, chat+plain), blocks: `env = { PATIENCE = "2s" }`}.hcl("s"))
	run := testkit.Start(t, suite, slack.Env())
	asked := slack.Await()
	run.AwaitParked()
	slack.React(asked, fakeslack.Approve("U0A"))
	trial := run.Wait(0).Trials()[0]
	// The first answer is given again; the one after the parked call is asked for anew.
	if len(api.seen()) != 3 || trial.Calls[0].Args["order"] != "answer-1" || !trial.Calls[0].Committed {
		t.Errorf("%d requests, and the calls %+v", len(api.seen()), trial.Calls)
	}
	if slices.ContainsFunc(trial.Parked[0].ModelCalls, func(c record.ModelCall) bool { return c.Answer != nil }) {
		t.Error("the finished trial still holds answers")
	}
}
