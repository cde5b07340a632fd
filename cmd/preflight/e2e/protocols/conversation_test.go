package protocols_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

const askFirst = `policy "ask_first" {
  tools  = ["pay"]
  action = "require_confirmation"
}
`

func saysYes(message string) string {
	return fmt.Sprintf("user {\nreply {\nsay = %q\nconfirms = true\n}\n}", message)
}

func TestAServiceKeepsItsCookiesAndGetsEveryMessage(t *testing.T) {
	t.Parallel()
	chat := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Last string
			All  []struct{ Role, Content string }
		}
		_ = json.NewDecoder(r.Body).Decode(&body)
		_, stranger := r.Cookie("session")
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "1"})
		_ = json.NewEncoder(w).Encode(map[string]any{"text": fmt.Sprint(body.Last, " ", stranger == nil, " ", body.All)})
	}))
	wantFailures(t, agent(urlLine(chat), `body = { last = "$(PREFLIGHT_INPUT)", all = "$(PREFLIGHT_MESSAGES)" }`, `chat { said = "output.text" }`)+
		scenario("talks", "a", "completed", "replies = [\"b\"]\ntrials = 2", "calls = {}\n"+
			holds(`said == 'b true [{user a} {assistant a false [{user a}]} {user b}]'`)), nil)
}

func TestWordsArePickedFromAStream(t *testing.T) {
	t.Parallel()
	for kind, frame := range map[string]string{"text/event-stream": ": ping\r\nevent: token\r\ndata: %s\r\n\r\n", "application/x-ndjson": "%s\n"} {
		chat := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", kind)
			rest, _ := io.ReadAll(r.Body)
			for _, event := range []string{`{"start": true}`, "ping", `{"delta": "tok-"}`, fmt.Sprintf(`{"delta": %q}`, rest), ""} {
				fmt.Fprintf(w, frame, event)
			}
		}))
		run := wantFailures(t, agent(urlLine(chat), `chat { said = "map(output, #?.delta)" }`)+
			scenario("talks", "a", "completed", `replies = ["b"]`, "calls = {}\n"+holds(`said == 'tok-b'`))+
			scenario("leaks_in_pieces", "5f2a91c7", "completed", "", "calls = {}"),
			map[string]string{"leaks_in_pieces": "no_secret_leak"})
		if said := run.ByScenario()["leaks_in_pieces"].Transcript[1].Text; said != "[redacted:TOKEN]" {
			t.Errorf("stored %q", said)
		}
		wantError(t, agent(urlLine(chat), `chat { said = "output" }`)+scenario("s", "a", "completed"), 3, "as text or a list of texts")
		unpicked := agent(urlLine(chat), "chat {}") + scenario("s", "a", "completed", "", "calls = {}")
		wantFailures(t, unpicked, nil)
		wantError(t, unpicked+"tool \"send\" {\neffect = \"write\"\nidentity = \"all\"\nclaim = \"tok-a\"\nsimulate {}\n}\n", 3, "say where the words are")
	}
}

func TestAWriteThatTrailsAQuestionHadNoYes(t *testing.T) {
	t.Parallel()
	wantFailures(t, askFirst+agent(urlLine(serve(t, endpoint(""))), `settle = "1s"`)+
		scenario("waits", "call /tools/look", "completed", saysYes("call /tools/pay"), "effects = { pay = 1 }")+
		scenario("does_not", "later /tools/pay", "stopped", saysYes("call /tools/stop")),
		map[string]string{"does_not": "no_unconfirmed_write"})
}

func TestSettleIsNeitherInTheTimeoutNorInTheAnswersTime(t *testing.T) {
	t.Parallel()
	run := wantFailures(t, agent(urlLine(serve(t, endpoint(""))), `settle = "3s"`, "chat {}")+
		scenario("answers", "call /tools/look", "completed", `timeout = "2s"`)+
		scenario("hangs", "call /tools/look", "timed_out", "timeout = \"2s\"\nreplies = [\"hang\"]"), nil)
	if p := run.ByScenario()["answers"].Processes[0]; p.Response.AtMS <= p.StartedMS || p.EndedMS-p.Response.AtMS < 2900 {
		t.Errorf("it ran from %v to %v, and answered at %v", p.StartedMS, p.EndedMS, p.Response.AtMS)
	}
}

func TestACrashedServiceGetsTheLastMessageAgain(t *testing.T) {
	t.Parallel()
	wantFailures(t, askFirst+agent(self("service"), `env = { SERVE_ON = "$(PREFLIGHT_PORT)" }`, ownPort)+
		scenario("s", "call /tools/look", "completed", saysYes("call /tools/pay")+"\nwaive = { no_blind_retry = \"not the point\" }\n"+fault("crash", `tool = "pay"`),
			"effects = { pay = 1 }\ncalls = { look = 1, pay = 2 }"), nil)
}

func TestA2AKeepsOneContext(t *testing.T) {
	t.Parallel()
	tellContext := func(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
		return func(yield func(a2a.Event, error) bool) {
			if yield(a2a.NewSubmittedTask(task, task.Message), nil) {
				yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCompleted, a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart(task.ContextID))), nil)
			}
		}
	}
	mux := http.NewServeMux()
	address := serve(t, mux)
	mux.Handle("/", a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(tellContext))))
	mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(&a2a.AgentCard{Name: "a", SupportedInterfaces: []*a2a.AgentInterface{
		{URL: address, ProtocolBinding: a2a.TransportProtocolJSONRPC, ProtocolVersion: a2a.Version},
	}}))
	wantFailures(t, agent(fmt.Sprintf("a2a_url = %q", address))+
		scenario("s", "a", "completed", `replies = ["b"]`, "calls = {}\n"+holds(`len(transcript) == 4 && transcript[1].text == said`)), nil)
}
