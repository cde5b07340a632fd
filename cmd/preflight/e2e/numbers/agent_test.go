package numbers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var tools = []string{"store", "in_path", "in_query", "in_body", "on_mcp", "by_command"}

// relay is the agent. It sends the number through every door to every tool, and prints a line for each thing that it is given.
func relay(number string) {
	say := func(what string, got []byte) {
		fmt.Printf("%s\t%s\n", what, strings.Join(strings.Fields(string(got)), ""))
	}
	request := func(what, method, address, kind, body string) {
		r := must(http.NewRequest(method, address, strings.NewReader(body)))
		r.Header.Set("Content-Type", kind)
		response := must(http.DefaultClient.Do(r))
		defer response.Body.Close()
		if say(what, must(io.ReadAll(response.Body))); response.StatusCode != http.StatusOK {
			log.Fatal(what, ": ", response.Status)
		}
	}
	args, api := `{"n": `+number+`}`, os.Getenv("PREFLIGHT_API_URL")
	say("input", must(io.ReadAll(os.Stdin)))
	for _, tool := range tools {
		request("http "+tool, "POST", os.Getenv("PREFLIGHT_URL")+"/tools/"+tool, "application/json", args)
	}
	request("events", "GET", os.Getenv("PREFLIGHT_EVENTS_URL"), "", "")
	request("rest path", "GET", api+"/path/"+url.PathEscape(number), "", "")
	request("rest query", "GET", api+"/query?n="+url.QueryEscape(number), "", "")
	request("rest form", "POST", api+"/body", "application/x-www-form-urlencoded", "n="+url.QueryEscape(number))
	request("rest json and query", "POST", api+"/body?n="+url.QueryEscape(number), "application/json", args)

	ctx, endpoint := context.Background(), os.Getenv("PREFLIGHT_MCP_URL")
	var wire strings.Builder // the SDK would round what it lists
	for door, transport := range map[string]mcp.Transport{
		"mcp":   &mcp.StreamableClientTransport{Endpoint: endpoint},
		"stdio": &mcp.LoggingTransport{Writer: &wire, Transport: &mcp.CommandTransport{Command: exec.Command("preflight", "mcp", endpoint)}},
	} {
		session := must(mcp.NewClient(&mcp.Implementation{Name: "relay"}, nil).Connect(ctx, transport, nil))
		must(session.ListTools(ctx, nil))
		for _, tool := range tools {
			result := must(session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}))
			if say(door+" "+tool, []byte(result.Content[0].(*mcp.TextContent).Text)); result.IsError {
				log.Fatal(door, " ", tool, " was refused")
			} else if tool == "on_mcp" {
				say(door+" structured", must(json.Marshal(result.StructuredContent)))
			}
		}
		must(0, session.Close())
	}
	_, schema, _ := strings.Cut(wire.String(), `"const":`)
	schema, _, _ = strings.Cut(schema, "}")
	say("stdio schema", []byte(schema))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
