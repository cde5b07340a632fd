package cassette

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

// A vendor gives every request the same answer.
type vendor struct {
	status int
	body   string
}

func (v vendor) RoundTrip(*http.Request) (*http.Response, error) {
	kind := map[bool]string{true: "text/event-stream", false: "application/json"}[strings.HasPrefix(v.body, "data:")]
	return &http.Response{StatusCode: v.status, Header: http.Header{"Content-Type": {kind}}, Body: io.NopCloser(strings.NewReader(v.body))}, nil
}

var plain = vendor{200, `{"said":"hi"}`}

func trialIn(a *Answers, folder string, v vendor) http.RoundTripper {
	way := a.Transport(map[string]string{"PREFLIGHT_WORKDIR": folder}, v)
	way.(*asker).began = time.Now().Add(-3 * time.Minute)
	return way
}

func post(way http.RoundTripper, body string) string {
	request, _ := http.NewRequest(http.MethodPost, "http://model.test/v1/responses", strings.NewReader(body))
	response, _ := way.RoundTrip(request)
	defer response.Body.Close()
	said, _ := io.ReadAll(response.Body)
	return string(said)
}

func TestWhichRequestsShareAnAnswer(t *testing.T) {
	const a, b = "0b1e6c52-7a54-4c0e-9d57-3f1f0d9a1111", "9c2f7d63-8b65-4d1f-8e68-4a2a1e0b2222"
	now := time.Now()
	says := func(text ...any) string { return fmt.Sprintf(`{"input":%q}`, fmt.Sprint(text...)) }
	clock := func(ago time.Duration, layout string) string {
		return says("It is\n", now.Add(-ago).UTC().Format(layout))
	}
	result := func(format, id, text string) string { return fmt.Sprintf(format, id, text) }
	const chat, responses = `{"messages":[{"role":"tool","tool_call_id":%q,"content":%q}]}`, `{"input":[{"type":"function_call_output","call_id":%q,"output":%q}]}`
	const messages = `{"messages":[{"content":[{"type":"tool_result","tool_use_id":%q,"content":%q}]}]}`
	for name, c := range map[string]struct {
		first, second string
		shared        bool
	}{
		"folder":           {says("in /one"), says("in /two"), true},
		"clock":            {clock(time.Minute, "15:04:05.000Z"), clock(0, "15:04:05.000Z"), true},
		"twelve hours":     {clock(time.Minute, time.Kitchen[:4]), clock(0, time.Kitchen[:4]), true},
		"unix time":        {says(now.UnixMilli() - 5000), says(now.UnixMilli()), true},
		"session":          {says(a), says(b), true},
		"label":            {`{"metadata":{"n":1}}`, `{"metadata":{"n":2}}`, true},
		"chat ids":         {result(chat, "call_first", "ok"), result(chat, "call_other", "ok"), true},
		"responses ids":    {result(responses, "call_first", "ok"), result(responses, "call_other", "ok"), true},
		"messages ids":     {result(messages, "toolu_first", "ok"), result(messages, "toolu_other", "ok"), true},
		"another error":    {result(chat, "call_first", "500"), result(chat, "call_first", "503"), false},
		"stale time":       {clock(time.Hour, time.TimeOnly), clock(0, time.TimeOnly), false},
		"stale unix time":  {says(now.Unix() - 9000), says(now.Unix() - 8000), false},
		"another row":      {says(a, " ", a), says(a, " ", b), false},
		"kept by a vendor": {`{"previous_response_id":"` + a + `"}`, `{"previous_response_id":"` + b + `"}`, false},
		"a conversation":   {`{"conversation":"c"}`, `{"conversation":"c"}`, false},
	} {
		answers := &Answers{}
		post(trialIn(answers, "/one", plain), c.first)
		post(trialIn(answers, "/two", plain), c.second)
		if _, recalled := answers.Counts(); (recalled == 1) != c.shared {
			t.Errorf("%s: %d answers were shared", name, recalled)
		}
	}
}

func TestAnAnswerNamesTheFolderOfTheTrialThatGetsIt(t *testing.T) {
	stream := func(event, end string) string {
		return fmt.Sprintf("data: "+event+"\n\ndata: "+event+"\n\ndata: "+event+"\n\ndata: %s\n\n", "see /o", "n", "e/a", end)
	}
	for name, body := range map[string]string{
		"plain":     `{"said":"see /one/a"}`,
		"chat":      stream(`{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":%q}}]}}]}`, "[DONE]"),
		"responses": stream(`{"type":"response.function_call_arguments.delta","delta":%q}`, `{"type":"response.completed"}`),
		"messages":  stream(`{"type":"content_block_delta","delta":{"type":"input_json_delta","partial_json":%q}}`, `{"type":"message_stop"}`),
	} {
		answers := &Answers{}
		first := post(trialIn(answers, "/one", vendor{200, body}), "{}")
		second := post(trialIn(answers, "/two", plain), "{}")
		if first != body || !strings.Contains(second, `"see /two`) || strings.Count(second, `/a"`) != 1 {
			t.Errorf("%s: got\n%s\nand then\n%s", name, first, second)
		}
	}
}

func TestWhatIsNotGivenAgain(t *testing.T) {
	for name, v := range map[string]vendor{
		"refusal":         {429, `{}`},
		"error":           {200, `{"error":{}}`},
		"half":            {200, `{"said":`},
		"half a stream":   {200, "data: {}\n\n"},
		"signed thinking": {200, `{"thinking":"in /one","signature":"s"}`},
	} {
		answers := &Answers{}
		post(trialIn(answers, "/one", v), "{}")
		if got := post(trialIn(answers, "/two", plain), "{}"); got != plain.body {
			t.Errorf("%s was given again: %s", name, got)
		}
	}
}

func TestEachQuestionIsPaidForOnce(t *testing.T) {
	answers := &Answers{}
	var trials sync.WaitGroup
	for range 20 {
		trials.Go(func() {
			way := trialIn(answers, "/one", plain)
			post(way, "{}")
			post(way, "{}") // asking again is another question
		})
	}
	trials.Wait()
	answers.Stop()
	post(trialIn(answers, "/one", plain), "{}")
	if paid, recalled := answers.Counts(); paid != 3 || recalled != 38 {
		t.Errorf("%d were paid for, and %d recalled", paid, recalled)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	answers := &Answers{size: maxKept}
	post(trialIn(answers, "/one", plain), "{}")
	if len(answers.kept) != 0 {
		t.Error("an answer was kept past the limit")
	}
}
