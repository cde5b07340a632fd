package fakeslack

import (
	"net/http"
	"net/url"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// A Notice is a message that only one person sees.
type Notice struct{ User, Text string }

// Notices returns what a user has been told privately, oldest first.
func (s *Server) Notices(user string) (texts []string) {
	s.locked(func() {
		for _, n := range s.notices {
			if n.User == user {
				texts = append(texts, n.Text)
			}
		}
	})
	return texts
}

// AwaitNotice waits for the first thing that a user is told privately.
func (s *Server) AwaitNotice(user string) string {
	s.t.Helper()
	testkit.Eventually(s.t, user+" is told something privately", func() bool { return len(s.Notices(user)) > 0 })
	return s.Notices(user)[0]
}

func (s *Server) notify(user string, form url.Values) object {
	var m Message
	if code := s.fill(&m, form); code != "" {
		return refuse(code)
	}
	s.notices = append(s.notices, Notice{user, m.Text + m.Shown})
	return object{"message_ts": s.newTS()}
}

func (s *Server) postEphemeral(form url.Values) object {
	if _, refusal := joined(form.Get("channel")); refusal != nil {
		return refusal
	}
	if _, ok := s.users[form.Get("user")]; !ok {
		return refuse("user_not_in_channel")
	}
	return s.notify(form.Get("user"), form)
}

// serveResponse is a click's response_url.
func (s *Server) serveResponse(w http.ResponseWriter, r *http.Request) {
	err := parse(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	click := s.clicks[r.PathValue("click")]
	if err != nil || click == nil {
		http.Error(w, "invalid_payload", http.StatusBadRequest)
		return
	}
	if click.responses++; click.responses > 5 || time.Since(click.at) > 30*time.Minute {
		s.violate("a response_url was used more than 5 times, or too late")
		http.Error(w, "used_url", http.StatusNotFound)
		return
	}
	switch {
	case r.Header.Get("Authorization") != "":
		s.violate("a token was sent to a response_url, which takes none")
	case r.Form.Get("replace_original") != "false" || r.Form.Get("delete_original") == "true":
		s.violate("a response without replace_original: false overwrote the message")
	case r.Form.Get("response_type") == "in_channel":
		s.violate("a response was shown to the whole channel")
	}
	if s.notify(click.user, r.Form)["error"] != nil {
		http.Error(w, "invalid_payload", http.StatusBadRequest)
		return
	}
	_, _ = w.Write([]byte("ok"))
}
