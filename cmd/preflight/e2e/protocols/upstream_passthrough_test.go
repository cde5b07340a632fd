package protocols_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// curlSuite has curl, with those arguments, call an API below /v1 whose key is in its query.
func curlSuite(t *testing.T, api, arguments, expect string) string {
	testkit.Need(t, "curl")
	return testkit.Suite(t, fmt.Sprintf(`
agent "a" { command = ["sh", "-c", %q] }
upstream "api" {
  http_url = "%s/v1?key=ours"
  writes   = true
}
tool "drop" {
  effect   = "write"
  upstream = "api"
  route    = "DELETE /rows"
  args     = { ids = { type = "array", items = { type = "integer" } }, why = "string" }
  identity = "all"
}
tool "list" {
  effect   = "read"
  upstream = "api"
  route    = "GET /rows"
}
`, "curl -si --noproxy '*' "+arguments, api)+puppetScenario("", "", expect))
}

func TestARESTUpstreamGetsTheRequestAsItWasSent(t *testing.T) {
	t.Parallel()
	got := make(chan string, 1)
	api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request strings.Builder
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintln(&request, r.Method, r.RequestURI, string(body))
		_ = r.Header.Write(&request)
		got <- request.String()
	}))
	defer api.Close()
	const send = `-X DELETE "$PREFLIGHT_API_URL/rows?ids=1,2" -d '{"why": "old"}' -H 'Content-Type: application/vnd.api+json' -H 'If-Match: "v1"' ` +
		`-H 'Shop-Account: a1' -H 'Authorization: dropped' -H 'X-Shop-Access-Token: dropped' -H 'Cookie: a=dropped' -H 'Connection: X-Hop' -H 'X-Hop: dropped'`
	testkit.Start(t, curlSuite(t, api.URL, send, "effects = { drop = 1 }\n"+holds("effects[0].args.ids == [1, 2]")), nil).Wait(0)
	request := <-got
	testkit.Contains(t, request, `DELETE /v1/rows?key=ours&ids=1,2 {"why": "old"}`, "Content-Type: application/vnd.api+json", `If-Match: "v1"`, "Shop-Account: a1")
	if strings.Contains(request, "dropped") {
		t.Errorf("the upstream got:\n%s", request)
	}

	testkit.Start(t, curlSuite(t, api.URL, `$PREFLIGHT_API_URL/rows -H 'X-HTTP-Method-Override: DELETE'`, holds("calls[0].status == 400")), nil).Wait(0)
	if len(got) > 0 {
		t.Errorf("a read that asks to be a write was sent:\n%s", <-got)
	}
}

func TestAnAnswersLinksLeadBackThroughTheGateway(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
		} else if r.URL.Query().Has("page") {
			w.Header().Set("Link", `<http://`+r.Host+`/v1/rows?key=ours&page=3>; rel="next", <https://docs.test/rows>; rel="help"`)
			w.Header().Set("Etag", `"v2"`)
			w.Header().Set("Set-Cookie", "session=ours")
		} else {
			http.Redirect(w, r, "/v1/rows?page=2", http.StatusFound)
		}
	}))
	defer api.Close()
	cassettes := t.TempDir()
	suite := curlSuite(t, api.URL, `-L $PREFLIGHT_API_URL/rows; echo $PREFLIGHT_API_URL`, holds("len(calls) == 2"))
	for _, flag := range []string{"--record", "--replay"} {
		printed := testkit.Start(t, suite, nil, flag, cassettes).Wait(0).Trials()[0].Processes[0].Stdout.String()
		ours := strings.TrimSpace(printed[strings.LastIndex(printed, "http://"):])
		testkit.Contains(t, printed, "Location: "+ours+"/rows?page=2", "Link: <"+ours+`/rows?page=3>; rel="next", <https://docs.test/rows>`, `Etag: "v2"`)
		if strings.Contains(printed, "ours") {
			t.Errorf("with %s, the agent got the upstream's credentials:\n%s", flag, printed)
		}
	}
	testkit.Start(t, curlSuite(t, api.URL, `$PREFLIGHT_API_URL/rows -H 'If-None-Match: "v2"'`, printed("304 Not")+holds("calls[0].status == 200")), nil).Wait(0)
}
