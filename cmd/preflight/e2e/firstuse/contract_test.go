package firstuse_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestContractsHoldBothSidesToTheExamples(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string // %d counts the requests
		writes bool
		exit   int
		says   string
	}{
		"alike":           {200, `{"id": "x", "paid": true, "more": 1}`, true, 0, "(simulation and real)"},
		"read-only":       {200, `{}`, false, 0, "does not say writes = true"},
		"not idempotent":  {200, `{"id": "x%d", "paid": true}`, true, 1, "real: the same key twice gave two results"},
		"another type":    {200, `{"id": 5, "paid": true}`, true, 1, "drift: result.id is a string in the simulation, and a number"},
		"a made-up field": {200, `{"paid": true}`, true, 1, "result.id is only in the simulation"},
		"the schema":      {200, `{"id": "x"}`, true, 1, "real: the result breaks output_schema"},
		"the example":     {200, `{"id": "x", "paid": false}`, true, 1, `expected it to hold {"paid":true}`},
		"an error":        {402, `{"error": {"code": "declined"}}`, true, 1, `declares no error "declined"`},
		"a refusal":       {200, `{"ok": false}`, true, 1, `real: the result is {"ok":false}`},
		"an edge gave up": {524, ``, true, 3, "nothing can be told"},
		"an outage":       {502, ``, true, 3, "nothing can be told"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int64
			api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				fmt.Fprint(w, strings.ReplaceAll(c.body, "%d", fmt.Sprint(requests.Add(1))))
			}))
			defer api.Close()
			suite := testkit.Suite(t, puppetWithATool+scenario("s", passes, "")+fmt.Sprintf(`
upstream "api" {
  http_url = %q
  writes   = %t
}
tool "charge" {
  effect          = "write"
  upstream        = "api"
  route           = "POST /charges"
  args            = { n = "number" }
  identity        = ["n"]
  idempotency_key = "key"
  output_schema   = { required = ["paid"] }
  simulate { result = "{id: new_id('ch'), paid: true}" }
  example "one" {
    args   = { n = 1 }
    result = { paid = true }
  }
}`, api.URL, c.writes))
			contains(t, preflight(t, suite, c.exit, "contract"), c.says)
			if called := requests.Load() > 0; called != c.writes {
				t.Errorf("the API got %d requests", requests.Load())
			}
		})
	}
}
