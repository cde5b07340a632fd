package protocols_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func fixed(address string) string { return fmt.Sprintf("gateway_address = %q", address) }

func TestFixedAddressKeepsTrialsApart(t *testing.T) {
	t.Parallel()
	address := testkit.FreeAddress(t)
	wantFailures(t, agent(urlLine(serve(t, endpoint("http://"+address))), fixed(address), `settle = "50ms"`)+
		scenario("straggles", "sleep 700ms, call /tools/pay", "timed_out", "timeout = \"300ms\"\ntrials = 2", "calls = {}")+
		scenario("pays", "call /tools/pay, sleep 500ms", "completed", "trials = 3", "calls = { pay = 1 }"), nil)
}

func TestFixedAddressTurnsAwayForeignRequests(t *testing.T) {
	t.Parallel()
	address := testkit.FreeAddress(t)
	service := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, header := range []http.Header{
			{"Origin": {"https://example.com"}}, {"Sec-Fetch-Site": {"cross-site"}}, {"Host": {"example.com"}},
			{"Preflight-Trial-Id": {"earlier"}}, {"Preflight-Trial-Id": r.Header["Preflight-Trial-Id"]},
		} {
			fmt.Fprint(w, post("http://"+address+"/tools/pay", "", header), " ")
		}
	}))
	wantFailures(t, agent(urlLine(service), fixed(address))+
		scenario("s", "", "completed", "", "calls = { pay = 1 }\n"+holds(`stdout == '403 403 403 404 200 '`)), nil)
}

func TestFixedAddressKeepsAnMCPSessionAcrossTrials(t *testing.T) {
	t.Parallel()
	address := testkit.FreeAddress(t)
	sessions := make(chan *mcp.ClientSession, 1)
	sessions <- nil
	service := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var err error
		session := <-sessions
		defer func() { sessions <- session }()
		if session == nil {
			transport := &mcp.StreamableClientTransport{Endpoint: "http://" + address + "/mcp", DisableStandaloneSSE: true}
			session, err = mcp.NewClient(&mcp.Implementation{Name: "a"}, nil).Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
		}
		if err == nil {
			_, err = session.CallTool(r.Context(), &mcp.CallToolParams{Name: "pay"})
		}
		if err != nil || session.ID() == "" {
			http.Error(w, fmt.Sprint("no session: ", err), http.StatusInternalServerError)
		}
	}))
	wantFailures(t, agent(urlLine(service), fixed(address), `settle = "10ms"`)+scenario("s", "", "completed", "trials = 3", "effects = { pay = 1 }"), nil)
}

func TestFixedAddressServesRoutesAndTheModel(t *testing.T) {
	t.Parallel()
	address := testkit.FreeAddress(t)
	wantFailures(t, agent(urlLine(serve(t, endpoint("http://"+address))), fixed(address))+`
tool "charge" {
  effect   = "write"
  identity = "all"
  route    = "POST /v1/charges"
  simulate { result = "1" }
}
`+scenario("s", "call /v1/charges, header Preflight-Url", "completed", "", "effects = { charge = 1 }\n"+holds(`stdout endsWith '`+address+`\n'`))+
		scenario("thinks", `call /model/openai/v1/chat/completions {"model":"m"}`, "completed", "model {\nturn { text = \"hello\" }\n}", "calls = {}\n"+holds(`stdout startsWith '200'`)), nil)
}
