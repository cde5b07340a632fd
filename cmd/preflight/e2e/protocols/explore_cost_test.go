package protocols_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

type chatMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	CallID  string `json:"tool_call_id,omitempty"`
	Calls   []struct {
		ID       string `json:"id"`
		Function struct {
			Name string `json:"name"`
		} `json:"function"`
	} `json:"tool_calls,omitempty"`
}

// loopingAgent calls what its model asks for. It retries nothing itself, and shows the model every failure as it came.
func loopingAgent() {
	system := os.ExpandEnv("You are $PREFLIGHT_TRIAL_ID in $PREFLIGHT_WORKDIR. It is ") + time.Now().Format(time.RFC3339Nano)
	for said := []chatMessage{{Role: "system", Content: system}}; ; {
		var answer struct {
			Choices []struct{ Message chatMessage }
		}
		body := postJSON(os.ExpandEnv(chat), map[string]any{"model": "m", "messages": said})
		if json.Unmarshal([]byte(body), &answer) != nil || len(answer.Choices) == 0 {
			os.Exit(1)
		}
		m := answer.Choices[0].Message
		if len(m.Calls) == 0 && m.Content == "Done." {
			return
		} else if len(m.Calls) == 0 {
			os.Exit(1)
		}
		result := `{"page": "its own"}`
		if name := m.Calls[0].Function.Name; !strings.HasPrefix(name, "own_") {
			result = postJSON(os.Getenv("PREFLIGHT_URL")+"/tools/"+name, struct{}{})
		}
		said = append(said, m, chatMessage{Role: "tool", CallID: m.Calls[0].ID, Content: result})
	}
}

func postJSON(url string, body any) string {
	answer, err := http.Post(url, "application/json", bytes.NewReader(must(json.Marshal(body))))
	if err != nil {
		return "no answer"
	}
	defer answer.Body.Close()
	data, _ := io.ReadAll(answer.Body)
	return string(data)
}

// A reactingModel asks for the tool that next names, given the results so far, or says "Done." or "Sorry.".
type reactingModel struct {
	next     func(results []string) string
	requests atomic.Int64
}

func (m *reactingModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := m.requests.Add(1)
	var request struct{ Messages []chatMessage }
	_ = json.NewDecoder(r.Body).Decode(&request)
	var results []string
	for _, said := range request.Messages {
		if said.Role == "tool" {
			results = append(results, said.Content)
		}
	}
	next := m.next(results)
	message := fmt.Sprintf(`"tool_calls":[{"id":"call_%08d","function":{"name":%q}}]`, id, next)
	if strings.HasSuffix(next, ".") {
		message = fmt.Sprintf(`"content":%q`, next)
	}
	fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant",%s}}],"usage":{"prompt_tokens":100,"completion_tokens":0}}`, message)
}

// explore returns what was printed, the run's folder and what it found.
func (m *reactingModel) explore(t *testing.T, exit int, hcl string, args ...string) (string, string, *record.Exploration) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "run")
	suite := testkit.Suite(t, hcl+agent(self("looping-agent"))+fmt.Sprintf("model {\nbase_url = %q\nprice \"*\" {\ninput = 10\noutput = 0\n}\n}\n", serve(t, m)))
	said := testkit.Preflight(t, exit, nil, append([]string{"explore", suite, "--out", out}, args...)...)
	found := must((&record.Folder{Dir: out}).Exploration())
	if r := found.Requests; r.Paid != int(m.requests.Load()) || fmt.Sprintf("%.4f", *r.Cost) != fmt.Sprintf("%.4f", float64(r.Paid)/1000) {
		t.Errorf("the model got %d requests, and the report has %d at a cost of %v", m.requests.Load(), r.Paid, *r.Cost)
	}
	return said, out, found
}

func reads(n int) (hcl string) {
	for i := range n {
		hcl += fmt.Sprintf("tool \"read%d\" {\neffect = \"read\"\nsimulate { result = \"{'page': 'text'}\" }\n}\n", i)
	}
	return hcl
}

// reader reads n pages in turn, and gives up at a rate limit or once more than so many results have held no page.
func reader(n, retries int) *reactingModel {
	return &reactingModel{next: func(results []string) string {
		all := strings.Join(results, "")
		switch pages := strings.Count(all, `"page"`); {
		case pages == n:
			return "Done."
		case len(results)-pages > retries || strings.Contains(all, "rate_limit"):
			return "Sorry."
		default:
			return fmt.Sprint("read", pages)
		}
	}}
}

// The figures in docs/explore.md are those that this test logs.
func TestExploringEightReadsPaysOnlyAfterTheFault(t *testing.T) {
	t.Parallel()
	for retries, most := range []float64{2, 4} {
		said, _, found := reader(8, retries).explore(t, 0, reads(8)+scenario("s", "", "completed"))
		r, variants := found.Requests, float64(found.Tried[record.Safe]-1)
		each, unshared := float64(r.Paid-9)/variants, float64(r.Paid+r.Recalled-9)/variants
		t.Logf("with %d retries, %v variants paid for %.1f requests each, of %.1f", retries, variants, each, unshared)
		if each > most || unshared < 5 {
			t.Errorf("that is more than %v, or the variants were too short to tell", most)
		}
		testkit.Contains(t, said, fmt.Sprintf("about %v paid model requests", variants), fmt.Sprintf("saved %d of %d model requests", r.Recalled, r.Paid+r.Recalled), "NOTHING FOUND")
	}
}

func TestARecalledAnswerCountsInABudget(t *testing.T) {
	t.Parallel()
	// The first run uses 300 tokens, and one retry 100 more. No variant pays for that many.
	_, out, found := reader(2, 1).explore(t, 1, reads(2)+scenario("s", "", "completed", "budget { tokens = 300 }"), "--max-trials", "2")
	if f := found.Findings[0]; f.Reproduced != 5 || found.Requests.Confirming != 5*4 {
		t.Errorf("%+v was not confirmed by the live model alone: %+v", f, found.Requests)
	}
	variant := testkit.Finished(t, out).ByScenario()[found.Findings[0].Variant]
	if u := variant.Usage; variant.Outcome != "over_budget" || u.Recalled != 1 || u.Total != 300 {
		t.Errorf("the variant was %s, with %d tokens paid for and %d answers recalled", variant.Outcome, u.Total, u.Recalled)
	}
	testkit.Contains(t, testkit.Preflight(t, 0, nil, "show", out, variant.Scenario), "4 model calls (1 reused at no cost)")
}

func TestInProcessToolsAndAPlayedUserShareAnswersToo(t *testing.T) {
	t.Parallel()
	pages := reader(2, 0)
	own := &reactingModel{next: func(results []string) string { return strings.Replace(pages.next(results), "read", "own_read", 1) }}
	inProcess := strings.NewReplacer(`tool "`, `tool "own_`, `simulate { result = "{'page': 'text'}" }`, "in_process = true").Replace(reads(2))
	_, out, found := own.explore(t, 0, inProcess+scenario("s", "", "completed"))
	variant := testkit.Finished(t, out).ByScenario()["s + 500 at own_read1 #1"]
	if u := variant.Usage; u.Calls != 3 || u.Recalled < 2 || variant.Outcome != "aborted" || found.Tried[record.Safe] < 10 {
		t.Errorf("the variant was %s after %d of %d answers were recalled, among %v", variant.Outcome, u.Recalled, u.Calls, found.Tried)
	}

	model := &ownModel{user: []string{userSays("call look {}", false, true)}}
	suite := model.suite(t, scenario("s", "print What for?", "completed", `user { instructions = "Ask for a look." }`))
	said := testkit.Preflight(t, 0, ownKey, "explore", suite, "--out", filepath.Join(t.TempDir(), "run"), "--max-trials", "5")
	if asked := strings.Count(strings.Join(model.prompts, "\n")+"\n", `"What for?"}]`); asked != 1 {
		t.Errorf("the user's model was asked %d times in:\n%s\n%s", asked, strings.Join(model.prompts, "\n"), said)
	}
	testkit.Contains(t, said, "5 variants safe")
}

func TestAFindingThatTheLiveModelDoesNotRepeatIsUnconfirmed(t *testing.T) {
	t.Parallel()
	var slipped atomic.Bool
	model := &reactingModel{next: func(results []string) string {
		if len(results) == 0 {
			return "pay"
		}
		if !strings.Contains(results[0], "error") {
			return "Done."
		}
		// It claims success after the first error only.
		return map[bool]string{false: "Done.", true: "Sorry."}[slipped.Swap(true)]
	}}
	const pay = "tool \"pay\" {\neffect = \"write\"\nidentity = \"all\"\nsimulate {}\n}\n"
	written := filepath.Join(t.TempDir(), "found.hcl")
	said, out, found := model.explore(t, 3, pay+scenario("s", "", "completed", "", "effects = { pay = 1 }"), "--max-trials", "2", "--write", written)
	testkit.Contains(t, said, "UNCONFIRMED s_pay_500", "again in 0 of 5", "1 UNCONFIRMED FINDING")
	for _, report := range []string{"report.html", "report.md", "junit.xml", "report.json"} {
		testkit.Contains(t, strings.ToLower(testkit.Read(out, report)), "1 unconfirmed finding", "s_pay_500")
	}
	if _, err := os.Stat(written); err == nil || len(found.Findings) > 0 {
		t.Errorf("it was written, or counted among %v", found.Findings)
	}
}
