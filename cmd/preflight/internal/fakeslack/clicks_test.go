package fakeslack

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	slackgo "github.com/slack-go/slack"
)

func buttons(labels ...string) string {
	var elements []string
	for _, label := range labels {
		elements = append(elements, `{"type":"button","action_id":"a","text":{"type":"plain_text","text":"`+label+`"}}`)
	}
	return `{"type":"actions","elements":[` + strings.Join(elements, ",") + `]}`
}

func withButton(t *testing.T) (*Server, Message) {
	s := New(t)
	call(t, s, "chat.postMessage", url.Values{"blocks": {"[" + buttons("Go") + "]"}})
	return s, s.Await("Go")
}

func TestTriggerIsBriefAndSingleUse(t *testing.T) {
	s, m := withButton(t)
	open := func(click *Click, want string) {
		t.Helper()
		var payload slackgo.InteractionCallback
		if err := json.Unmarshal(click.Payload, &payload); err != nil {
			t.Fatal(err)
		}
		view := `{"type":"modal","title":{"type":"plain_text","text":"Why"},"blocks":[` + section("a") + `]}`
		if _, body := call(t, s, "views.open", url.Values{"trigger_id": {payload.TriggerID}, "view": {view}}); !strings.Contains(body, want) {
			t.Errorf("got %s, want %s", body, want)
		}
	}
	click, old := s.NewClick(m, "U0A", "Go"), s.NewClick(m, "U0A", "Go")
	open(click, `"ok":true`)
	open(click, "exchanged_trigger_id")
	old.at = old.at.Add(-deadline - time.Second)
	open(old, "expired_trigger_id")
}

func TestResponseURLHasFiveUses(t *testing.T) {
	s, m := withButton(t)
	var payload slackgo.InteractionCallback
	if err := json.Unmarshal(s.NewClick(m, "U0A", "Go").Payload, &payload); err != nil {
		t.Fatal(err)
	}
	for range 6 {
		_ = slackgo.PostWebhook(payload.ResponseURL, &slackgo.WebhookMessage{Text: "no"})
	}
	if notices, broken := s.Notices("U0A"), s.TakeViolations(); len(notices) != 5 || len(broken) != 1 {
		t.Errorf("notices %q, violations %q", notices, broken)
	}
}

func TestLateAcknowledgementIsAViolation(t *testing.T) {
	t.Parallel()
	s, m := withButton(t)
	done := make(chan struct{})
	app := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-done }))
	defer app.Close()
	defer close(done)
	s.SetRequestURL(app.URL)
	s.Click(m, "U0A", "Go")
	if broken := s.TakeViolations(); len(broken) != 1 {
		t.Errorf("violations: %q", broken)
	}
}

func TestSilentSocketIsAViolation(t *testing.T) {
	t.Parallel()
	s, m := withButton(t)
	s.EnableSocketMode()
	_, address, err := slackgo.New(Token, slackgo.OptionAppLevelToken(AppToken), slackgo.OptionAPIURL(s.URL+"/")).StartSocketModeContext(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	conn, response, err := websocket.DefaultDialer.Dial(address, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	defer conn.Close()
	s.Click(m, "U0A", "Go")
	if broken := s.TakeViolations(); len(broken) != 1 {
		t.Errorf("violations: %q", broken)
	}
}
