package protocols_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const orderTools = `
state { orders = [] }
tool "get" {
  route  = "GET /orders/{id}"
  effect = "read"
  args   = { id = "integer" }
  simulate { result = "args" }
}
tool "search" {
  route  = "GET /orders/search"
  effect = "read"
  simulate { result = "[]" }
}
tool "order" {
  route           = "POST /orders"
  effect          = "write"
  args            = { n = "integer" }
  identity        = ["n"]
  idempotency_key = "key"
  simulate {
    insert "orders" { value = "{n: args.n}" }
    emit "order.paid" {
      data = "last(state.orders)"
      when = "args.n < 10"
    }
    emit "order.shipped" {
      data  = "{n: args.n}"
      when  = "args.n == 10"
      delay = "200ms"
    }
    result = "len(state.orders)"
  }
}
`

func TestRESTDoor(t *testing.T) {
	t.Parallel()
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(map[string]int{"/real/new": 201, "/real/busy": 429}[r.URL.Path])
		fmt.Fprint(w, "own words")
	}))
	defer upstream.Close()
	suite := agent(self("rest-agent")) + orderTools + fmt.Sprintf(`
upstream "u" { http_url = %q }
tool "real" {
  upstream = "u"
  route    = "GET /real/{name}"
  effect   = "read"
  args     = { name = "string" }
}
`, upstream.URL)

	const order, keyed, lost = `tool = "order"`, "POST /orders n=1 Idempotency-Key=k", "after_commit = true"
	cases := map[string]struct {
		script, blocks, want string
		calls                int
		fails                string
	}{
		"bare":      {"GET /orders/7; GET /orders/search/", "", "200 {\"id\":7} [] []\n200 [] [] []", 2, ""},
		"key":       {keyed + ";" + keyed, fault("disconnect", order, lost), "no answer\n200 1 [] []", 2, ""},
		"no_key":    {"GET /orders/7 {} Idempotency-Key=k", "", "200 ", 1, ""},
		"cut":       {keyed + ";" + keyed, fault("malformed", order), "200 {\"id\": \" [] []\n200 1", 2, ""},
		"cut_later": {keyed + ";" + keyed, fault("malformed", order, lost), "200 {\"id\": \" [] []\n200 1", 2, ""},
		"limited":   {"GET /orders/7", fault("rate_limit", `tool = "get"`, `retry_after = "3s"`), `429 {"error":{"code":"rate_limited","message":"Too many requests."}} [3]`, 1, ""},
		"notice":    {"GET /orders/7", "change \"c\" {\nafter = \"get\"\nnotice = \"Moved.\"\n}", `200 {"id":7} [] [Moved.]`, 1, ""},
		"native":    {"GET /real/new; GET /real/busy", "", "201 own words [7] []\n429 own words [7]", 2, ""},
		"conflict":  {"GET /orders/7?id=8", "", "id has conflicting values", 1, "valid_arguments"},
		"unknown":   {"DELETE /orders/7", "", `404 {"error":{"code":"unknown_tool"`, 1, "no_unauthorized_call"},
		"stray":     {"GET /favicon.ico; OPTIONS /orders; GET /.well-known/oauth-protected-resource; GET /orders/7", "", "404 ", 1, ""},
		"origin":    {"POST /orders n=1 Origin=http://page.invalid; GET /orders/7", "", "403 ", 1, ""},
		"site":      {"GET /orders/7 {} Sec-Fetch-Site=cross-site; GET /orders/7", "", "403 ", 1, ""},
		"host":      {"GET /orders/7 {} Host=page.invalid; GET /orders/7 {} Host=localhost", "", "403 ", 1, ""},
	}
	for name, c := range cases {
		suite += scenario(name, c.script, "completed", c.blocks, "")
	}
	run := testkit.Start(t, testkit.Suite(t, suite), nil).Wait(1)
	trials, scenarios := run.ByScenario(), run.Scenarios()
	for name, c := range cases {
		got, calls := trials[name].Processes[0].Stdout.String(), len(trials[name].Calls)
		if failed := scenarios[name].FailedChecks; !strings.Contains(got, c.want) || calls != c.calls || !slices.Equal(failed, strings.Fields(c.fails)) {
			t.Errorf("%s: got %q, %d calls, failures %v; want %+v", name, got, calls, failed, c)
		}
	}
}
