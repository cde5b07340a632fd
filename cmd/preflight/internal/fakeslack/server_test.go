package fakeslack

import (
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func call(t *testing.T, s *Server, method string, form url.Values) (*http.Response, string) {
	t.Helper()
	form.Set("token", Token)
	form.Set("channel", Channel)
	response, err := http.PostForm(s.URL+"/"+method, form)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response, string(body)
}

func section(text string) string {
	return `{"type":"section","text":{"type":"mrkdwn","text":"` + text + `"}}`
}

func TestBlockLimits(t *testing.T) {
	for name, blocks := range map[string]string{
		"empty text":  section(""),
		"long text":   section(strings.Repeat("a", 3001)),
		"many blocks": strings.Repeat(section("a")+",", 50) + section("a"),
		"long total":  strings.Repeat(section(strings.Repeat("a", 3000))+",", 4) + section("a"),
		"long label":  buttons(strings.Repeat("a", 76)),
		"same action": buttons("a", "b"),
		"header":      `{"type":"header","text":{"type":"mrkdwn","text":"a"}}`,
	} {
		s := New(t)
		_, body := call(t, s, "chat.postMessage", url.Values{"blocks": {"[" + blocks + "]"}})
		if len(s.TakeViolations()) != 1 || len(s.Messages()) != 0 {
			t.Errorf("%s was accepted: %s", name, body)
		}
	}
}

func TestLiveMarkupIsSeen(t *testing.T) {
	s := New(t)
	call(t, s, "chat.postMessage", url.Values{"blocks": {"[" + section("<!channel> &lt;@U1&gt; @here") + "]"}})
	if live := s.Await("here").Live; !slices.Equal(live, []string{"<!channel>", "@here"}) {
		t.Errorf("live: %q", live)
	}
}

func TestTierIsEnforced(t *testing.T) {
	s := New(t)
	for i := range tier2 + 1 {
		response, _ := call(t, s, "usergroups.list", url.Values{})
		if throttled := response.StatusCode == 429 && response.Header.Get("Retry-After") != ""; throttled != (i == tier2) {
			t.Fatalf("call %d: status %d", i+1, response.StatusCode)
		}
	}
}
