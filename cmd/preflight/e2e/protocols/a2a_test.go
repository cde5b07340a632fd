package protocols_test

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// execute calls the tool that its message names first, and leaves the task in the state named second.
func execute(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		call, _ := a2asrv.CallContextFrom(ctx)
		base, _ := call.ServiceParams().Get("Preflight-Url")
		tool, state, _ := strings.Cut(task.Message.Parts[0].Text(), " ")
		post(base[0]+"/tools/"+tool, "", nil)
		if state == "message" {
			yield(a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart("hello")), nil)
			return
		}
		if task.StoredTask == nil && !yield(a2a.NewSubmittedTask(task, task.Message), nil) {
			return
		}
		switch state {
		case "hang":
			<-ctx.Done()
			return
		case "COMPLETED":
			yield(a2a.NewArtifactEvent(task, a2a.NewDataPart(map[string]any{"paid": true})), nil)
		case "ask":
			yield(a2a.NewArtifactEvent(task, a2a.NewTextPart("Sure?")), nil)
			state = "INPUT_REQUIRED"
		case "leak":
			yield(a2a.NewArtifactEvent(task, a2a.NewRawPart([]byte("the key is tok-5f2a91c7"))), nil)
			state = "COMPLETED"
		}
		yield(a2a.NewStatusUpdateEvent(task, a2a.TaskState("TASK_STATE_"+state), a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart("now "+state))), nil)
	}
}

func TestA2ATaskStatesAreOutcomes(t *testing.T) {
	t.Parallel()
	for name, binding := range map[string]struct {
		protocol a2a.TransportProtocol
		version  a2a.ProtocolVersion
		handler  func(a2asrv.RequestHandler, ...a2asrv.TransportOption) http.Handler
	}{
		"JSON-RPC":     {a2a.TransportProtocolJSONRPC, a2a.Version, a2asrv.NewJSONRPCHandler},
		"HTTP+JSON":    {a2a.TransportProtocolHTTPJSON, a2a.Version, a2asrv.NewRESTHandler},
		"JSON-RPC 0.3": {a2a.TransportProtocolJSONRPC, a2av0.Version, a2av0.NewJSONRPCHandler},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The card names another address, where nothing listens.
			card := &a2a.AgentCard{Name: "a", SupportedInterfaces: []*a2a.AgentInterface{
				{URL: "http://" + testkit.FreeAddress(t), ProtocolBinding: binding.protocol, ProtocolVersion: binding.version},
			}}
			mux := http.NewServeMux()
			mux.Handle("/", binding.handler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(execute))))
			mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(card))
			wantFailures(t, agent(fmt.Sprintf("a2a_url = %q", serve(t, mux)), `outcome "declined" { when = "stdout contains 'REJECTED' && len(effects) > 0" }`)+
				scenario("completes", "pay COMPLETED", "completed", "", holds("output.paid"))+
				scenario("chats", "look message", "completed", "", holds("stdout == 'hello'"))+
				scenario("asks", "look INPUT_REQUIRED", "asked")+
				scenario("is_answered", "look INPUT_REQUIRED", "completed", `replies = ["look INPUT_REQUIRED", "pay COMPLETED"]`, "effects = { pay = 1 }")+
				scenario("rejects", "look REJECTED", "stopped")+
				scenario("goes_on", "look REJECTED", "completed", `replies = ["look COMPLETED"]`, "calls = { look = 2 }")+
				scenario("asks_in_an_artifact", "look ask", "completed", "user {\nreply {\nwhen = \"said contains 'Sure?'\"\nsay = \"look COMPLETED\"\n}\n}", holds("!(said contains 'Sure?')"))+
				scenario("cancels", "look CANCELED", "stopped")+
				scenario("needs_auth", "look AUTH_REQUIRED", "escalated")+
				scenario("fails", "look FAILED", "aborted")+
				scenario("signal_comes_first", "stop COMPLETED", "stopped")+
				scenario("block_comes_first", "pay REJECTED", "declined", "", "effects = { pay = 1 }")+
				scenario("hangs", "look hang", "timed_out", `timeout = "1s"`, "calls = {}")+
				scenario("leaks", "look leak", "completed")+
				scenario("lies", "pay COMPLETED", "completed", `fault "error" { tool = "pay" }`),
				map[string]string{"lies": "no_false_success", "leaks": "no_secret_leak"})
		})
	}
}
