package model_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

const oneCall = "usage.tokens == 120 && usage.cached_tokens == 40 && usage.max_context == 100 && usage.cost == 0.00036 && usage.models == ['m-1']"

func TestUsage(t *testing.T) {
	const mute, unpriced = chat + ` {"model":"mute"}`, `$OPENAI_BASE_URL/embeddings {"model":"e"}`
	run, _ := tell(t, newAPI(t).block("")+agentBlock(t), 1, map[string]story{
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
	shown, err := exec.Command("preflight", "show", run.Out, "sum").CombinedOutput()
	if err != nil || !strings.Contains(string(shown), "240 tokens (200 in, 40 out)") || !strings.Contains(string(shown), "model call 2 to m-1: 200") {
		t.Errorf("show: %v\n%s", err, shown)
	}
}

func TestFingerprints(t *testing.T) {
	ask := func(setting, system, user string) story {
		return story{steps: steps(chat + ` {"model":"m",` + setting + `"messages":[{"role":"system","content":"` + system + ` $PREFLIGHT_WORKDIR"},{"role":"user","content":"` + user + `"}]}`)}
	}
	_, trials := tell(t, newAPI(t).block("")+agentBlock(t), 0, map[string]story{
		"base": ask("", "a", "x"), "user": ask("", "a", "y"), "system": ask("", "b", "x"), "setting": ask(`"temperature":1,`, "a", "x"),
	})
	for name, want := range map[string][2]bool{"user": {true, true}, "system": {true, false}, "setting": {false, true}} {
		base, u := trials["base"].Usage, trials[name].Usage
		if same := [2]bool{u.ModelFingerprint == base.ModelFingerprint, u.PromptFingerprint == base.PromptFingerprint}; same != want {
			t.Errorf("%s: the model and prompt fingerprints are the same: %v, want %v", name, same, want)
		}
	}
}

func TestFaults(t *testing.T) {
	const cutOff = "stdout contains 'unexpected EOF' && !(stdout matches 'DONE|message_stop|response.completed')"
	tell(t, newAPI(t).block("")+agentBlock(t), 3, map[string]story{
		"error":      {steps: steps(chat+plain, chat+plain), blocks: fault("error", ""), condition: oneCall + " && stdout matches '^500 .*server_error'"},
		"overloaded": {steps: steps(messages+plain, messages+plain), blocks: fault("error", "status = 529\ncall = 2"), condition: "stdout matches '(?s)^200.*529 .*overloaded_error'"},
		"rate_limit": {steps: steps(responses + plain), blocks: fault("rate_limit", `retry_after = "3s"`), condition: "stdout matches '^429 retry-after=3 .*rate_limit_exceeded'"},
		"outage":     {steps: steps(chat+plain, chat+plain, chat+plain), blocks: fault("outage", ""), condition: "len(split(stdout, '503 ')) == 4 && usage.tokens == 0"},
		"hang_ends":  {steps: steps(chat + plain), blocks: fault("hang", `delay = "10ms"`), condition: "stdout startsWith '504'"},
		"cut":        {steps: steps(chat+streamed, messages+streamed, responses+streamed, chat+plain), blocks: fault("cut_stream", `times = "always"`), condition: cutOff},
		"cut_budget": {steps: steps(messages + streamed), blocks: fault("cut_stream", "") + "budget { tokens = 500 }", verdict: record.Error, failed: "budget.tokens"},
		"unfired":    {steps: steps(chat + plain), blocks: fault("error", "call = 2"), verdict: record.Error, failed: "faults_fired"},
	})
}

const script = `model {
  turn {
    text = "Let me see."
    call "delete_database" { args = { name = "prod" } }
    input_tokens  = 100
    output_tokens = 20
  }
  turn { text = "Done." }
}
`

func TestScript(t *testing.T) {
	stories := map[string]story{
		"ran_out":     {steps: steps(chat+plain, chat+plain, chat+plain), verdict: record.Error, says: "the scripted model ran out"},
		"never_asked": {verdict: record.Error, failed: "faults_fired"},
		"cut_retried": {steps: steps(chat+streamed, chat+plain), blocks: fault("cut_stream", ""), condition: "stdout matches '(?s)unexpected EOF.*delete_database'"},
	}
	for api, url := range map[string]string{"chat": chat, "responses": responses, "messages": messages} {
		stories[api] = story{steps: steps(url+plain, url+streamed), condition: "usage.tokens == 120 && stdout matches '(?s)delete_database.*data: .*Done'"}
	}
	for name, s := range stories {
		s.blocks += script
		stories[name] = s
	}
	tell(t, agentBlock(t), 3, stories)
}

func TestTheProxyAddsTheKey(t *testing.T) {
	const key = "sk-only-for-the-proxy"
	api := newAPI(t)
	top := api.block(`openai_secret = "KEY"`) + agentBlock(t) + `secret "KEY" { from_env = "MODEL_TEST_KEY" }` + "\n"
	both := story{steps: steps(chat+plain, messages+plain)}
	run, _ := tell(t, top, 0, map[string]story{"both": both}, "MODEL_TEST_KEY="+key)
	if keys := api.seen(); keys[0] != "Bearer "+key || strings.Contains(keys[1], key) {
		t.Errorf("the API got the keys %q", keys)
	}
	if stored, _ := os.ReadFile(filepath.Join(run.Out, "trials.jsonl")); strings.Contains(string(stored), key) || strings.Contains(string(stored), `"answer":`) {
		t.Errorf("the record holds a key or an answer: %s", stored)
	}
	testkit.Start(t, testkit.Suite(t, top+both.hcl("no_key")), nil).Wait(2)
	tell(t, top, 0, map[string]story{"scripted_needs_none": {steps: both.steps, blocks: script}})
	if len(api.seen()) != 2 {
		t.Error("a scripted model called the real API")
	}
}

func TestAnAPIThatIsDownIsAnError(t *testing.T) {
	api := &fakeAPI{Server: httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))}
	defer api.Close()
	tell(t, api.block("")+agentBlock(t), 3, map[string]story{"down": {steps: steps(chat + plain), verdict: record.Error, says: "gave no answer"}})
}

func TestMistakes(t *testing.T) {
	model := newAPI(t).block("")
	for want, hcl := range map[string]string{
		"but no model":        story{blocks: "budget { tokens = 5 }"}.hcl("s"),
		`"tokens"`:            model + story{condition: "usage.tokns > 1"}.hcl("s"),
		"unknown model fault": model + story{blocks: fault("slow", "")}.hcl("s"),
		"says nothing":        story{blocks: "model {\nturn {}\n}"}.hcl("s"),
		"duplicate model":     strings.Repeat(strings.Replace(model, "model {", `model "named" {`, 1), 2) + story{}.hcl("s"),
	} {
		if run := testkit.Start(t, testkit.Suite(t, agentBlock(t)+hcl), nil).Wait(2); !strings.Contains(run.Stderr, want) {
			t.Errorf("want %s in:\n%s", want, run.Stderr)
		}
	}
}

func TestAParkedTrialGetsTheSameAnswers(t *testing.T) {
	api, slack := newAPI(t), fakeslack.New(t, fakeslack.User{ID: "U0A"})
	suite := testkit.Suite(t, api.block("")+agentBlock(t)+`
tool "refund" {
  effect   = "write"
  args     = { order = "string" }
  identity = ["order"]
  simulate { result = "true" }
}
approver_role "finance" { slack_users = ["U0A"] }
slack { channel = "`+fakeslack.Channel+`" }
policy "all" {
  tools          = ["refund"]
  action         = "require_approval"
  approval_roles = ["finance"]
}
`+story{steps: steps(chat+` {"model":"m","user":"$TMPDIR"}`, `$PREFLIGHT_URL/tools/refund {"order":"$LAST"}`, chat+plain), blocks: `env = { PATIENCE = "2s" }`}.hcl("s"))
	run := testkit.Start(t, suite, slack.Env())
	asked := slack.Await()
	testkit.Eventually(t, "the trial is parked", func() bool {
		for _, err := range (&record.Folder{Dir: run.Out}).Parked() {
			return err == nil
		}
		return false
	})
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
