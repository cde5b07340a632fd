package protocols_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestAKeyTravelsWhereTheAgentPutIt(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	const route, byName = "$(PREFLIGHT_API_URL)/pay", "$(PREFLIGHT_URL)/tools/pay"
	const listed, renamed = `args = { key = "string" }`, `idempotency_header = "Request-Key"`
	for name, c := range map[string]struct{ tool, url, body, header, want string }{
		"the body":            {"", route, `{"key":"k"}`, "None: 0", `{"key":"k"}||`},
		"the header":          {listed, route, `{}`, "Idempotency-Key: k", `{}|k|`},
		"both":                {"", route, `{"key":"k"}`, "Idempotency-Key: k", `{"key":"k"}|k|`},
		"another header":      {renamed, route, `{}`, "Request-Key: k", `{}||k`},
		"by name":             {renamed, byName, `{"key":"k"}`, "None: 0", `{}||k`},
		"by name, and listed": {listed, byName, `{"key":"k"}`, "None: 0", `{"key":"k"}|k|`},
	} {
		t.Run(name, func(t *testing.T) {
			got := make(chan string, 1)
			api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				got <- fmt.Sprintf("%s|%s|%s", body, r.Header.Get("Idempotency-Key"), r.Header.Get("Request-Key"))
			}))
			defer api.Close()
			testkit.Start(t, testkit.Suite(t, fmt.Sprintf(`
agent "a" { command = ["curl", "-sf", "--noproxy", "*", %q, "-d", %q, "-H", %q] }
upstream "api" {
  http_url = %q
  writes   = true
}
tool "pay" {
  effect          = "write"
  upstream        = "api"
  route           = "POST /pay"
  identity        = "all"
  idempotency_key = "key"
  %s
}
`, c.url, c.body, c.header, api.URL, c.tool)+puppetScenario("", "", "effects = { pay = 1 }")), nil).Wait(0)
			if request := <-got; request != c.want {
				t.Errorf("the upstream got %s, want %s", request, c.want)
			}
		})
	}
}
