package protocols_test

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// modelAgent posts each line of its input, "URL BODY", and prints the answer. $LAST is the previous answer's id.
func modelAgent() {
	input, _ := io.ReadAll(os.Stdin)
	patience, _ := time.ParseDuration(os.Getenv("PATIENCE"))
	for line := range strings.Lines(string(input)) {
		url, body, _ := strings.Cut(os.ExpandEnv(strings.TrimSpace(line)), " ")
		request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+os.Getenv("OPENAI_API_KEY"))
		client := http.Client{}
		if strings.Contains(url, "/tools/") {
			client.Timeout = patience
		}
		answer, err := client.Do(request)
		if err != nil {
			fmt.Println("no answer")
			continue
		}
		data, err := io.ReadAll(answer.Body)
		fmt.Println(answer.StatusCode, "retry-after="+answer.Header.Get("Retry-After"), string(data), err)
		var named struct{ ID string }
		_ = json.Unmarshal(data, &named)
		_ = os.Setenv("LAST", named.ID)
	}
}

const (
	chat      = "$OPENAI_BASE_URL/chat/completions"
	responses = "$OPENAI_API_BASE/responses"
	messages  = "$ANTHROPIC_BASE_URL/v1/messages"
	onModel   = "model = true"
	plain     = ` {"model":"m"}`
	streamed  = ` {"model":"m","stream":true}`
)

// A fakeAPI counts 100 tokens in, 40 of them cached, and 20 out. It compresses every answer.
type fakeAPI struct {
	*httptest.Server
	mu   sync.Mutex
	keys []string // one a request
}

const (
	chatUsage     = `"usage":{"prompt_tokens":100,"completion_tokens":20,"total_tokens":120,"prompt_tokens_details":{"cached_tokens":40}}`
	responseUsage = `"usage":{"input_tokens":100,"output_tokens":20,"total_tokens":120,"input_tokens_details":{"cached_tokens":40}}`
	message       = `"type":"message","role":"assistant","model":"m-1","usage":{"input_tokens":60,"cache_read_input_tokens":40,"output_tokens":`
	response      = `"object":"response","model":"m-1","output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"hi"}]}],` + responseUsage
)

// vendorTroubles are answers that real vendors give, by the model that is asked for.
var vendorTroubles = map[string]struct {
	status int
	body   string
}{
	"unpaid":     {402, `{"type":"error","error":{"type":"billing_error"}}`},
	"no_quota":   {429, `{"error":{"code":"insufficient_quota"}}`},
	"overloaded": {529, `{"type":"error","error":{"type":"overloaded_error"}}`},
	"midstream":  {200, "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\"}}\n\n"},
	"too_long":   {400, `{"error":{"code":"context_length_exceeded"}}`},
	"strict":     {422, `{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}`},
	"thinker":    {200, `{"usage":{"prompt_tokens":12,"completion_tokens":2,"total_tokens":514}}`},
	"writer-1":   {200, `{"usage":{"input_tokens":100,"output_tokens":0,"input_tokens_details":{"cache_write_tokens":100}}}`},
	"compactor": {200, `{"usage":{"input_tokens":100,"output_tokens":50,"iterations":[{"type":"compaction","input_tokens":9000,"output_tokens":350},` +
		`{"type":"message","input_tokens":100,"output_tokens":50}]}}`},
}

func newAPI(t *testing.T) *fakeAPI {
	api := &fakeAPI{}
	api.Server = httptest.NewServer(api)
	t.Cleanup(api.Close)
	return api
}

func (api *fakeAPI) seen() []string {
	api.mu.Lock()
	defer api.mu.Unlock()
	return api.keys
}

func (api *fakeAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	api.mu.Lock()
	api.keys = append(api.keys, r.Header.Get("Authorization")+r.Header.Get("X-Api-Key")+r.Header.Get("Api-Key"))
	id := fmt.Sprintf(`{"id":"answer-%d",`, len(api.keys))
	api.mu.Unlock()
	var asked struct {
		Model   string
		Stream  bool
		Options map[string]bool `json:"stream_options"`
	}
	_ = json.NewDecoder(r.Body).Decode(&asked)
	if trouble, ok := vendorTroubles[asked.Model]; ok && (asked.Model != "strict" || asked.Options != nil) {
		if asked.Stream && trouble.status == http.StatusOK {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		w.WriteHeader(trouble.status)
		_, _ = io.WriteString(w, trouble.body)
		return
	}
	var whole string
	var events []string
	switch r.URL.Path {
	case "/v1/moderations":
		whole = `{"results":[]}`
	case "/v1/chat/completions", "/openai/deployments/d/chat/completions":
		whole = id + `"model":"m-1","choices":[{"message":{"content":"hi"}}],` + chatUsage + "}"
		id += `"object":"chat.completion.chunk",`
		events = []string{id + `"model":"m-1","choices":[{"index":0,"delta":{"role":"assistant","content":"hi"}}]}`, id + `"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`}
		if asked.Model == "mute" {
			whole = `{"choices":[]}`
		} else if asked.Options["include_usage"] {
			events = append(events, id+`"choices":[],`+chatUsage+"}")
		}
		events = append(events, "[DONE]")
	case "/v1/responses":
		whole = id + response + "}"
		events = []string{`{"type":"response.created","response":` + id + `"output":[],"usage":null}}`, `{"type":"response.completed","response":` + whole + "}"}
	case "/v1/messages":
		whole = id + `"content":[{"type":"text","text":"hi"}],` + message + "20}}"
		events = []string{
			`{"type":"message_start","message":` + id + `"content":[],` + message + "1}}}",
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"hi"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":null,"output_tokens":20}}`, `{"type":"message_stop"}`,
		}
	case "/v1/embeddings":
		whole = `{"data":[],"usage":{"prompt_tokens":7}}`
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if asked.Stream {
		w.Header().Set("Content-Type", "text/event-stream")
		whole = ""
		for _, event := range events {
			var named struct{ Type string }
			if _ = json.Unmarshal([]byte(event), &named); named.Type != "" {
				whole += "event: " + named.Type + "\r\n"
			}
			whole += "data: " + event + "\r\n\r\n"
		}
	}
	w.Header().Set("Content-Encoding", "gzip")
	zipped := gzip.NewWriter(w)
	_, _ = io.WriteString(zipped, whole)
	_ = zipped.Close()
}

// block makes one call to the fake cost (60*2 + 40*1 + 20*10) / 1e6 = 0.00036.
func (api *fakeAPI) block(more string) string {
	return fmt.Sprintf(`
model {
  base_url = %q
  price "*-1" {
    input  = 50
    output = 50
  }
  price "m" {
    input  = 2
    cached = 1
    output = 10
  }
  %s
}
`, api.URL, more)
}

// A modelCase is a scenario, and what must come of it.
type modelCase struct {
	steps                      []string
	blocks, outcome, condition string
	verdict                    record.Verdict
	failed, says               string // the failed checks; text in the record
}

func (s modelCase) hcl(name string) string {
	return scenario(name, strings.Join(s.steps, "\n"), cmp.Or(s.outcome, "completed"), s.blocks, fmt.Sprintf(`assert "it" { condition = %q }`, cmp.Or(s.condition, "true")))
}

func runCases(t *testing.T, top string, exit int, cases map[string]modelCase, env ...string) (*testkit.Run, map[string]*record.Trial) {
	t.Helper()
	for name, s := range cases {
		top += s.hcl(name)
	}
	run := testkit.Start(t, testkit.Suite(t, top), env).Wait(exit)
	trials := run.ByScenario()
	for name, s := range cases {
		trial := trials[name]
		if s.verdict == "" {
			s.verdict = record.Passed
		}
		text, _ := json.Marshal(trial)
		if trial.Verdict != s.verdict || strings.Join(trial.FailedChecks(), " ") != s.failed || !strings.Contains(string(text), s.says) {
			t.Errorf("%s: want %s, failing %q and saying %q; got %s", name, s.verdict, s.failed, s.says, text)
		}
	}
	return run, trials
}

func steps(lines ...string) []string { return lines }
