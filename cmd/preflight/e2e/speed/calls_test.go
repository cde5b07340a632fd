//go:build bench && linux

package speed_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// refunds has a checked, recorded and simulated write behind a policy.
const refunds = `
state { refunds = [] }
tool "refund" {
  effect   = "write"
  args     = { order_id = "string", amount = "number" }
  identity = ["order_id"]
  simulate {
    insert "refunds" { value = "{order_id: args.order_id, amount: args.amount}" }
    result = "{status: 'done'}"
  }
}
policy "limit" {
  tools     = ["refund"]
  condition = "args.amount > 1000"
  action    = "deny"
}
`

func buildCaller(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "caller")
	if out, err := exec.Command("go", "build", "-o", path, "./caller").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return path
}

func calling(caller, protocol string, calls int) string {
	url := "$(PREFLIGHT_MCP_URL)"
	if protocol == "http" {
		url = "$(PREFLIGHT_URL)"
	}
	return refunds + agent(fmt.Sprintf(`[%q, %q, %q, "refund", "%d"]`, caller, protocol, url, calls)) +
		scenario("s", fmt.Sprintf("budget { calls = %d }", calls))
}

func mean(b *testing.B, printed string) sample {
	ns, err := strconv.ParseFloat(strings.TrimSpace(printed), 64)
	if err != nil {
		b.Fatal(err)
	}
	return sample{seconds: ns / 1e9}
}

func BenchmarkOneCall(b *testing.B) {
	const calls = 5_000
	caller := buildCaller(b)
	bare := httptest.NewServer(bareHandler)
	defer bare.Close()
	floor := func() sample {
		out, _ := exec.Command(caller, "http", bare.URL, "refund", fmt.Sprint(calls)).CombinedOutput()
		return mean(b, string(out))
	}
	for _, protocol := range []string{"http", "mcp", "mcp-session"} {
		b.Run(protocol, func(b *testing.B) {
			besideBare(b, floor, calling(caller, protocol, calls))
		})
	}
}

var bareHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	var args map[string]any
	_ = json.NewDecoder(r.Body).Decode(&args)
	_, _ = w.Write([]byte(`{"result":{"status":"done"}}`))
})

func besideBare(b *testing.B, floor func() sample, hcl string) {
	suite := testkit.Suite(b, hcl)
	s := inTurn(7, floor, func() sample {
		_, out := run(b, suite)
		return mean(b, testkit.Finished(b, out).Trials()[0].Processes[0].Stdout.String())
	})
	report(b, map[string]float64{"bare-µs": s[0].seconds * 1e6, "µs": s[1].seconds * 1e6, "x-bare": s[1].seconds / s[0].seconds})
}

// The agent is isolated, so it has no network but loopback.
func BenchmarkOneHTTPSCall(b *testing.B) {
	const calls, address = 5_000, "https://api.shop.test"
	caller, bare, roots := buildCaller(b), httptest.NewTLSServer(bareHandler), filepath.Join(b.TempDir(), "roots.pem")
	defer bare.Close()
	testkit.Must(b, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: bare.Certificate().Raw}), 0o666))
	floor := func() sample {
		cmd := exec.Command(caller, "http", bare.URL, "refund", fmt.Sprint(calls))
		cmd.Env = []string{"SSL_CERT_FILE=" + roots}
		out, _ := cmd.CombinedOutput()
		return mean(b, string(out))
	}
	routed := strings.NewReplacer("$(PREFLIGHT_URL)", address, `tool "refund" {`, `tool "refund" {`+"\nroute = \"POST "+address+`/tools/refund"`)
	besideBare(b, floor, isolated(routed.Replace(calling(caller, "http", calls))))
}

func BenchmarkTenTimesTheCalls(b *testing.B) {
	caller := buildCaller(b)
	tenfold(b, calling(caller, "http", 5_000), calling(caller, "http", 50_000))
}
