// Package protocols_test puts real clients and servers on both sides of a trial: MCP, REST, A2A, model APIs, upstreams and OTLP.
package protocols_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// TestMain doubles as the programs that suites start through [self].
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "as-rest-agent":
		restAgent()
	case "as-model-agent":
		modelAgent()
	case "as-looping-agent":
		loopingAgent()
	case "as-mcp-server":
		_ = counter().Run(context.Background(), &mcp.StdioTransport{})
	case "as-service":
		fmt.Println("listening", os.Getenv("BANNER"))
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("SERVE_ON"), endpoint(os.Getenv("PREFLIGHT_URL"))))
	default:
		testkit.Main(m)
	}
}

func self(program string) string {
	return fmt.Sprintf("command = [%q, %q]", must(os.Executable()), "as-"+program)
}

// agent gives a service a short settle, unless it has one.
func agent(lines ...string) string {
	body := strings.Join(lines, "\n")
	if strings.Contains(body, "url =") && !strings.Contains(body, "settle") && !strings.Contains(body, "webhook_url") {
		body += "\nsettle = \"100ms\""
	}
	return "agent \"a\" {\n" + body + "\n}\n"
}

// scenario writes a scenario from its input and outcome, with more for itself and then for its expect block.
func scenario(name, input, outcome string, more ...string) string {
	more = append(more, "", "")
	return fmt.Sprintf("scenario %q {\ncategory = \"failure\"\ninput = %q\n%s\nexpect {\noutcome = %q\n%s\n}\n}\n", name, input, more[0], outcome, more[1])
}

func holds(condition string) string {
	return fmt.Sprintf("assert \"holds\" { condition = %q }", condition)
}

func fault(kind string, attributes ...string) string {
	return fmt.Sprintf("fault %q {\n%s\n}\n", kind, strings.Join(attributes, "\n"))
}

// approvalPolicy has U0A approve each call of the tool in Slack.
func approvalPolicy(tool string) string {
	return fmt.Sprintf(`
approver_role "finance" { slack_users = ["U0A"] }
slack { channel = %q }
policy "all" {
  tools          = [%q]
  action         = "require_approval"
  approval_roles = ["finance"]
}
`, fakeslack.Channel, tool)
}
