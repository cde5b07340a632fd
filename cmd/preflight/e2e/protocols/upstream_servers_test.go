package protocols_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// counter is an MCP server with state of its own.
func counter() *mcp.Server {
	type amount struct {
		N int `json:"n"`
	}
	server, total := mcp.NewServer(&mcp.Implementation{Name: "counter"}, nil), 0
	mcp.AddTool(server, &mcp.Tool{Name: "add", Description: "Add to the total."}, func(_ context.Context, _ *mcp.CallToolRequest, in amount) (*mcp.CallToolResult, amount, error) {
		if in.N == 13 {
			os.Exit(1)
		} else if in.N < 0 {
			return nil, amount{}, errors.New("only more")
		}
		total += in.N
		return nil, amount{total}, nil
	})
	return server
}

const key = "sk-real-5b1c9d7e"

// A bank is a REST API that notes every request. The name of a customer says how it misbehaves.
type bank struct {
	*httptest.Server
	mu       sync.Mutex
	requests []string
}

func newBank(t *testing.T) *bank {
	b := &bank{}
	b.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		line := strings.TrimSpace(fmt.Sprintf("%s %s %s %s", r.Method, r.URL.RequestURI(), body, r.Header.Get("Idempotency-Key")))
		b.mu.Lock()
		again := slices.Contains(b.requests, line)
		b.requests = append(b.requests, line)
		count := len(b.requests)
		b.mu.Unlock()
		switch {
		case r.Header.Get("Authorization") != "Bearer "+key:
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(line, "drops") && !again:
			panic(http.ErrAbortHandler)
		case strings.Contains(line, "moved"):
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case strings.Contains(line, "status-") && !again:
			_, rest, _ := strings.Cut(line, "status-")
			status, _ := strconv.Atoi(rest[:3])
			if strings.Contains(line, "now") {
				w.Header().Set("Retry-After", "0")
			} else if strings.Contains(line, "later") {
				w.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
			}
			w.WriteHeader(status)
		case strings.Contains(line, "forgetful"):
			fmt.Fprintf(w, `{"id": %d}`, count)
		case strings.Contains(line, "poor"):
			http.Error(w, `{"error": {"code": "card_declined", "message": "No funds."}}`, http.StatusPaymentRequired)
		default:
			if strings.Contains(line, "slow") {
				time.Sleep(300 * time.Millisecond)
			}
			fmt.Fprintf(w, `{"id": 9007199254740993, "seen": %d, "key": %q}`, count, strings.Repeat(key, strings.Count(line, "echo")))
		}
	}))
	t.Cleanup(b.Close)
	return b
}

func (b *bank) want(t *testing.T, requests ...string) {
	t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Equal(b.requests, requests) {
		t.Errorf("the bank got %q, want %q", b.requests, requests)
	}
}

// suite gives the bank's tools, with extra lines for the upstream and for charge.
func (b *bank) suite(t *testing.T, upstream, charge, rest string) string {
	return testkit.Suite(t, fmt.Sprintf(`
agent "a" { command = ["puppet"] }
secret "BANK_KEY" { from_env = "BANK_KEY" }
upstream "bank" {
  http_url = "%s/v1"
  headers  = { Authorization = "Bearer $(BANK_KEY)" }
  %s
}
tool "balance" {
  effect   = "read"
  upstream = "bank"
  route    = "GET /customers/{who}"
  args     = { who = "string", since = "integer?" }
}
tool "charge" {
  effect          = "irreversible"
  upstream        = "bank"
  route           = "POST /charges"
  args            = { who = "string" }
  identity        = ["who"]
  idempotency_key = "key"
  %s
}
%s`, b.URL, upstream, charge, rest))
}

var withKey = []string{"BANK_KEY=" + key}

// puppetScenario takes the puppet's steps with semicolons between them.
func puppetScenario(steps, blocks, expect string) string {
	return scenario("s", strings.ReplaceAll(steps, ";", "\n"), "completed", blocks, expect)
}

func charge(who string) string { return `call charge {"who":"` + who + `"};` }

func printed(text string) string {
	return fmt.Sprintf("assert %q { condition = %q }\n", text, "stdout contains `"+text+"`")
}

func wantChecks(t *testing.T, run *testkit.Run, want string) {
	t.Helper()
	if got := strings.Join(slices.Sorted(slices.Values(run.Scenarios()["s"].FailedChecks)), " "); got != want {
		t.Errorf("failed %q, want %q\n%s", got, want, run.Stdout)
	}
}
