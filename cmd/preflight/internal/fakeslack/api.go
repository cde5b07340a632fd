package fakeslack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// parse fills r.Form from a form or from JSON, whose nested values stay JSON.
func parse(r *http.Request) error {
	if err := r.ParseForm(); err != nil || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return err
	}
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for name, raw := range fields {
		text := ""
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		r.Form.Set(name, text)
	}
	return nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if err := parse(r); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	name := r.PathValue("method")
	if wait := s.throttled(name); wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	s.calls[name] = append(s.calls[name], time.Now())

	w.Header().Set("X-OAuth-Scopes", strings.Join(without(botScopes, s.lacking), ","))
	broken := name
	if s.faults[name] == nil {
		broken = AnyMethod
	}
	fault := s.faults[broken]
	if fault == nil {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(s.answer(name, r))
		return
	}
	if fault.Times--; fault.Times == 0 {
		delete(s.faults, broken)
	}
	if fault.AfterEffect {
		s.answer(name, r)
	}
	if fault.RetryAfter > 0 {
		s.throttles[name] = throttle{time.Now(), time.Now().Add(time.Duration(fault.RetryAfter) * time.Second)}
		w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
	}
	w.WriteHeader(cmp.Or(fault.Status, http.StatusOK))
	fmt.Fprint(w, fault.Body)
}

// throttled returns how long the method is closed for.
func (s *Server) throttled(name string) time.Duration {
	const inFlight = time.Second // a call may have set out before the 429 arrived
	if t := s.throttles[name]; time.Now().Before(t.until) {
		if time.Since(t.from) > inFlight {
			s.violate("%s was called before its Retry-After had passed", name)
		}
		return time.Until(t.until)
	}
	calls, limit := s.calls[name], methods[name].limit
	if limit == 0 || len(calls) < limit {
		return 0
	}
	opens := calls[len(calls)-limit].Add(time.Minute)
	s.throttles[name] = throttle{time.Now(), opens}
	return time.Until(opens)
}

func (s *Server) answer(name string, r *http.Request) object {
	if r.URL.Query().Has("token") {
		s.violate("%s was sent the token in its address", name)
	}
	m, known := methods[name]
	switch token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.Form.Get("token")); {
	case !known:
		s.violate("%s is not a method", name)
		return refuse("unknown_method")
	case token == "":
		return refuse("not_authed")
	case token != Token && token != AppToken:
		return refuse("invalid_auth")
	case (token == AppToken) != (m.scope == appScope):
		return refuse("not_allowed_token_type")
	case slices.Contains(s.lacking, m.scope):
		return object{"ok": false, "error": "missing_scope", "needed": m.scope, "provided": strings.Join(without(botScopes, s.lacking), ",")}
	}
	answer := m.handle(s, r.Form)
	answer["ok"] = answer["error"] == nil
	return answer
}

func refuse(code string) object { return object{"ok": false, "error": code} }
