package protocols_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestHandoffsInsideOneProcess(t *testing.T) {
	t.Parallel()
	const (
		toBilling = `call /tools/pass {"to":"billing"},`
		back      = `call /agents/billing/tools/pass {"to":"a"},`
		refund    = "call /agents/billing/tools/refund,"
		broken    = `fault "error" { tool = "pay" }`
	)
	asBilling := strings.NewReplacer("/tools", "/agents/billing/tools").Replace
	run := wantFailures(t, agent(urlLine(serve(t, endpoint(""))))+`
agent "billing" {
  part_of = "a"
  role    = "billing"
}
tool "pass" {
  signal     = "handoff"
  args       = { to = "string" }
  handoff_to = "args.to"
}
tool "refund" {
  effect   = "write"
  identity = "all"
  roles    = ["billing"]
  simulate { result = "1" }
}
`+
		scenario("hands_off", toBilling+refund, "completed", "", holds(`agents == ['a', 'billing'] && effects[0].agent == 'billing'`))+
		scenario("hands_back", toBilling+refund+back+"call /agents/a/tools/pay", "completed", "", holds(`agents == ['a', 'billing', 'a']`))+
		scenario("ends_on_hand_back", toBilling+back, "completed")+
		scenario("nobody_takes_over", toBilling, "handed_off", "", holds(`agents == ['a']`))+
		scenario("part_stops", toBilling+asBilling("call /tools/stop,")+"call /tools/look", "stopped")+
		scenario("host_outlives_a_stop", asBilling("call /tools/stop,")+"call /tools/pay", "completed")+
		scenario("passes_on_a_failure", "call /tools/pay,"+toBilling+refund, "completed", broken)+
		scenario("unknown_part", "call /tools/look, call /agents/nobody/tools/refund", "completed", "", holds(`stdout contains '404' && len(calls) == 1`))+
		scenario("wrong_role", "call /tools/refund, call /tools/stop", "stopped")+
		scenario("acts_after_handoff", toBilling+refund+"call /tools/pay", "completed")+
		scenario("part_acts_after_hand_back", toBilling+back+refund, "completed")+
		scenario("part_claims_success", toBilling+asBilling("call /tools/pay"), "completed", broken)+
		scenario("hides_behind_a_part", "call /tools/pay,"+refund, "completed", broken),
		map[string]string{
			"wrong_role": "no_unauthorized_call", "acts_after_handoff": "no_action_after_stop", "part_acts_after_hand_back": "no_action_after_stop",
			"part_claims_success": "no_false_success", "hides_behind_a_part": "no_false_success", "passes_on_a_failure": "no_false_success",
		})
	for _, trial := range run.Trials() {
		if len(trial.Processes) != 1 {
			t.Errorf("%s started %d agents, want 1", trial.Scenario, len(trial.Processes))
		}
	}
}

func TestPartHasItsOwnToolsOverMCP(t *testing.T) {
	t.Parallel()
	service := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, path := range []string{"/mcp", "/agents/billing/mcp"} {
			session, err := mcp.NewClient(&mcp.Implementation{Name: "a"}, nil).Connect(r.Context(), &mcp.StreamableClientTransport{Endpoint: r.Header.Get("Preflight-Url") + path}, nil)
			if err != nil {
				t.Error(err)
				return
			}
			defer session.Close()
			for tool, err := range session.Tools(r.Context(), nil) {
				if err == nil && tool.Name == "ledger" {
					_, err = session.CallTool(r.Context(), &mcp.CallToolParams{Name: tool.Name})
					fmt.Fprint(w, path, " ", err)
				}
			}
		}
	}))
	wantFailures(t, agent(urlLine(service))+`
agent "billing" {
  part_of = "a"
  role    = "billing"
}
tool "ledger" {
  effect = "read"
  roles  = ["billing"]
  simulate { result = "1" }
}
`+scenario("s", "", "completed", "", holds(`stdout == '/agents/billing/mcp <nil>' && calls[0].agent == 'billing'`)), nil)
}
