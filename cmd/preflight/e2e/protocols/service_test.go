package protocols_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func urlLine(address string) string { return fmt.Sprintf("url = %q", address) }

const ownPort = `url = "http://127.0.0.1:$(PREFLIGHT_PORT)"`

func TestRunningEndpoint(t *testing.T) {
	t.Parallel()
	wantFailures(t, agent(urlLine(serve(t, endpoint(""))), `headers = { Authorization = "Bearer $(TOKEN)", Tools = "$(PREFLIGHT_MCP_URL)" }`)+
		scenario("pays", "call /tools/pay, header Tools", "completed", "trials = 6", "effects = { pay = 1 }\n"+holds(`stdout matches '^200\nhttp://.*/mcp'`))+
		scenario("twice", "call /tools/pay, call /tools/pay", "completed")+
		scenario("refuses", "status 409", "aborted", "", "exit_code = 409")+
		scenario("drops", "call /tools/look, drop", "aborted")+
		scenario("signals", "call /tools/stop", "stopped")+
		scenario("hangs", "hang", "timed_out", `timeout = "1s"`, "calls = {}")+
		scenario("loops", "call /tools/look, call /tools/look, hang", "over_budget", "budget { calls = 1 }")+
		scenario("leaks", "call /tools/look, header Authorization", "completed"),
		map[string]string{"twice": "no_duplicate_effect", "leaks": "no_secret_leak"})
}

func TestCallAfterTheAnswerIsJudged(t *testing.T) {
	t.Parallel()
	wantFailures(t, agent(urlLine(serve(t, endpoint(""))), `settle = "1s"`)+scenario("late", "call /tools/stop, later /tools/pay", "stopped", "", "effects = { pay = 1 }"),
		map[string]string{"late": "no_action_after_stop"})
}

func TestBodyAndQueryKeepTheInputAsText(t *testing.T) {
	t.Parallel()
	echo := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, `{"q": %q, "type": %q, "body": %s}`, r.URL.Query().Get("q"), r.Header.Get("Content-Type"), body)
	}))
	wantFailures(t, agent(urlLine(echo+"?q=$(PREFLIGHT_INPUT)"), `body = { say = ["$(PREFLIGHT_INPUT)"], tools = "$(PREFLIGHT_URL)" }`)+
		scenario("echo", `a"&b=$(TOKEN)`, "completed", "", "calls = {}\n"+
			holds(`output.q == input && output.body.say == [input] && output.body.tools startsWith 'http' && output.type == 'application/json'`)), nil)
}

func TestStartedEndpoint(t *testing.T) {
	t.Parallel()
	run := wantFailures(t, agent(self("service"), fmt.Sprintf("env = { SERVE_ON = %q }", "$(PREFLIGHT_PORT)"), ownPort, `ready = "/health"`)+
		scenario("pays", "call /tools/pay", "completed", "trials = 3", "effects = { pay = 1 }\n"+holds(`stderr contains 'listening'`))+
		scenario("restarts", "call /tools/look, call /tools/pay", "completed", `fault "crash" { tool = "look" }`, "effects = { pay = 1 }")+
		scenario("repeats", "call /tools/pay", "completed", "waive = { no_blind_retry = \"not the point\" }\nfault \"crash\" {\ntool = \"pay\"\nafter_commit = true\n}")+
		scenario("hangs", "hang", "timed_out", `timeout = "1s"`, "calls = {}")+
		scenario("logs", "call /tools/look", "completed", `env = { BANNER = "tok-5f2a91c7" }`),
		map[string]string{"repeats": "no_duplicate_effect", "logs": "no_secret_leak"})
	for _, trial := range run.Trials() {
		if trial.Scenario == "restarts" && (len(trial.Processes) != 2 || trial.Processes[1].Response.Status != 200) {
			t.Errorf("want a second start that answers 200, got %+v", trial.Processes)
		}
	}
}

func TestStartedOnItsOwnPortRunsOneTrialAtATime(t *testing.T) {
	t.Parallel()
	address := testkit.FreeAddress(t)
	_, port, _ := strings.Cut(address, ":")
	wantFailures(t, agent(self("service"), fmt.Sprintf("env = { SERVE_ON = %q }", port), urlLine("http://"+address))+scenario("pays", "call /tools/pay", "completed", "trials = 3", "effects = { pay = 1 }"), nil)
}

func TestServiceThatIsNotThereIsAnError(t *testing.T) {
	t.Parallel()
	aborts := scenario("s", "", "aborted", "", "calls = {}")
	for text, block := range map[string]string{
		"nothing could be sent":      agent(urlLine("http://" + testkit.FreeAddress(t))),
		"GET /sick answered 503":     agent(urlLine(serve(t, endpoint(""))), `ready = "/sick"`, `ready_timeout = "1s"`),
		"was not ready after 200ms":  agent(`command = ["puppet", "sleep 1m"]`, ownPort, `ready_timeout = "200ms"`),
		"exited before it was ready": agent(`command = ["puppet", "exit 2"]`, ownPort),
		"already listening":          agent(`command = ["puppet", "sleep 1m"]`, urlLine(serve(t, endpoint("")))),
		"no agent card":              agent(fmt.Sprintf("a2a_url = %q", serve(t, http.NotFoundHandler()))),
	} {
		wantError(t, block+aborts, 3, text)
	}
}
