package upstreams_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func counting(t *testing.T, way, rest string) string {
	return testkit.Suite(t, `
agent "a" { command = ["puppet"] }
upstream "counter" {
  `+way+`
  writes = true
}
tool "add" {
  effect   = "write"
  upstream = "counter"
  identity = "all"
}
`+rest)
}

func stdio() string {
	self, _ := os.Executable()
	return fmt.Sprintf("command = [%q, \"serve\"]", self)
}

func TestMCPSchemasAreDiscoveredAndCallsForwarded(t *testing.T) {
	server := counter()
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer remote.Close()
	const steps, lost = `tools;call add {"n":"x"};call add {"n":2};call add {"n":3}`, "fault \"timeout\" {\ntool = \"add\"\nafter_commit = true\n}\n"
	expect := "effects = { add = 2 }\n" + printed("Add to the total.") + printed("invalid_arguments") + printed(`{"n":5}`)
	testkit.Start(t, counting(t, fmt.Sprintf("mcp_url = %q", remote.URL), scenario(steps, lost, expect)), nil).Wait(0)

	// Each trial counts from nothing, so each had a server of its own.
	cassettes, three := t.TempDir(), scenario(steps, lost+"trials = 3", expect)
	testkit.Start(t, counting(t, stdio(), three), nil, "--record", cassettes).Wait(0)
	testkit.Start(t, counting(t, `command = ["gone"]`, three), nil, "--replay", cassettes).Wait(0)

	typo := "policy \"p\" {\ntools = [\"add\"]\naction = \"deny\"\ncondition = \"args.m > 1\"\n}\n" + scenario(steps, "", "")
	for suite, says := range map[string]string{counting(t, stdio(), typo): `unknown field "m"`, counting(t, `command = ["gone"]`, three): "does not answer as an MCP server"} {
		if run := testkit.Start(t, suite, nil).Wait(2); !strings.Contains(run.Stderr, says) {
			t.Error(run.Stderr)
		}
	}
}

func TestAnMCPServerThatDiesLeavesTheWriteUnknown(t *testing.T) {
	calls := testkit.Start(t, counting(t, stdio(), scenario(`call add {"n":-1};call add {"n":13};call add {"n":1}`, "", "")), nil).Wait(1).Trials()[0].Calls
	if calls[0].Uncertain || calls[0].Message != "only more" || !calls[1].Uncertain || !calls[2].Committed {
		t.Errorf("got %+v", calls)
	}
}

func TestACommandBacksATool(t *testing.T) {
	for script, want := range map[string]struct {
		status    int
		uncertain bool
	}{
		`cat`:    {200, false},
		`exit 1`: {500, true},
		`echo '{"error": {"status": 409, "code": "taken"}}'; exit 1`: {409, false},
	} {
		suite := testkit.Suite(t, fmt.Sprintf("agent \"a\" { command = [\"puppet\"] }\ntool \"t\" {\neffect = \"write\"\nidentity = \"all\"\nargs = { n = \"number\" }\ncommand = [\"sh\", \"-c\", %q]\n}\n", script)+
			scenario(`call t {"n":7};exit 1`, "", ""))
		call := testkit.Start(t, suite, nil).Wait(1).Trials()[0].Calls[0]
		if call.Status != want.status || call.Uncertain != want.uncertain || call.Committed != (fmt.Sprint(call.Result) == "map[n:7]") {
			t.Errorf("%s: %+v", script, call)
		}
	}
}

func TestTeardownAlwaysRuns(t *testing.T) {
	for _, c := range []struct {
		setup, agent, teardown, log string
		exit                        int
	}{
		{"true", "true", "true", "setup agent teardown", 0},
		{"true", "false", "true", "setup agent teardown", 1},
		{"false", "true", "true", "setup teardown", 3},
		{"true", "true", "false", "setup agent teardown", 3},
		{"true", "kill -INT $PPID; sleep 60", "true", "setup agent teardown", 130},
	} {
		step := func(name, then string) string { return fmt.Sprintf(`["sh", "-c", "echo %s >> log; %s"]`, name, then) }
		suite := testkit.Suite(t, "agent \"a\" { command = "+step("agent", c.agent)+" }\n"+
			scenario("", "setup = "+step("setup", c.setup)+"\nteardown { command = "+step("teardown", c.teardown)+" }", ""))
		testkit.Start(t, suite, nil).Wait(c.exit)
		if log, _ := os.ReadFile(filepath.Join(suite, "log")); strings.Join(strings.Fields(string(log)), " ") != c.log {
			t.Errorf("%+v: %q", c, log)
		}
	}
}
