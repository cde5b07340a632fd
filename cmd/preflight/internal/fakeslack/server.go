// Package fakeslack is a Slack workspace on loopback, for tests. It enforces
// the documented limits, and fails the test of a client that breaks one.
package fakeslack

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"
)

// The workspace's fixed names.
const (
	Token       = "xoxb-fake-0000-bot-token"
	Team        = "T0HOME"
	Bot         = "U0BOT"
	Channel     = "C0APPROVALS"
	ChannelName = "approvals"

	OtherChannel     = "C0SECURITY"
	OtherChannelName = "security"
	// UnjoinedChannel exists, but the app is not in it.
	UnjoinedChannel = "C0UNJOINED"

	App           = "A0PREFLIGHT"
	AppToken      = "xapp-fake-0000-app-token"
	SigningSecret = "fake-0000-signing-secret"

	// AnyMethod, given to Break, hits each method that has no fault of its own.
	AnyMethod = "*"
)

type object = map[string]any

// A method is one Web API method. Its handler runs under the server's lock.
type method struct {
	scope  string
	limit  int // calls a minute
	handle func(*Server, url.Values) object
}

const tier2, tier3, tier4 = 20, 50, 100

var methods = map[string]method{
	"auth.test":             {"", tier4, (*Server).authTest},
	"chat.postMessage":      {"chat:write", 60, (*Server).postMessage},
	"chat.update":           {"chat:write", tier3, (*Server).update},
	"conversations.history": {"channels:history", tier3, (*Server).history},
	"reactions.add":         {"reactions:write", tier3, (*Server).addReaction},
	"reactions.get":         {"reactions:read", tier3, (*Server).getReactions},
	"usergroups.list":       {"usergroups:read", tier2, (*Server).listGroups},
	"usergroups.users.list": {"usergroups:read", tier2, (*Server).listGroupUsers},
	"users.info":            {"users:read", tier4, (*Server).userInfo},
	"users.lookupByEmail":   {"users:read.email", tier3, (*Server).lookupByEmail},

	"apps.connections.open":        {appScope, tier3, (*Server).openConnection},
	"chat.postEphemeral":           {"chat:write", tier4, (*Server).postEphemeral},
	"conversations.info":           {"channels:read", tier3, (*Server).channelInfo},
	"conversations.replies":        {"channels:history", tier3, (*Server).threadReplies},
	"files.completeUploadExternal": {"files:write", tier4, (*Server).completeUpload},
	"files.getUploadURLExternal":   {"files:write", tier4, (*Server).startUpload},
	"views.open":                   {"", tier4, (*Server).openView},
}

// appScope belongs to the app-level token, and botScopes to the bot's.
const appScope = "connections:write"

var botScopes = []string{
	"channels:history", "channels:read", "chat:write", "files:write", "groups:history", "groups:read",
	"reactions:read", "reactions:write", "usergroups:read", "users:read", "users:read.email",
}

// A Fault replaces the answers of a method.
type Fault struct {
	Times      int    // how many calls it hits; 0 for all until Heal
	Status     int    // an HTTP error, or else
	Body       string // the body of a 200
	RetryAfter int    // seconds, with a 429
	// AfterEffect lets the call take effect first.
	AfterEffect bool
}

// A Server is one workspace with one app.
type Server struct {
	URL string // the API's address, without a trailing slash

	t          testing.TB
	mu         sync.Mutex
	users      map[string]User
	groups     []Group
	messages   []*Message
	lacking    []string
	faults     map[string]*Fault
	calls      map[string][]time.Time // those that were not throttled
	throttles  map[string]throttle
	violations []string

	origin     string
	serial     int
	onPost     func(Message) []Reaction
	files      map[string]*File
	notices    []Notice
	clicks     map[string]*Click // by trigger id
	requestURL string
	sockets    sockets
}

type throttle struct{ from, until time.Time }

// New starts a workspace with these people in it.
func New(t testing.TB, users ...User) *Server {
	s := &Server{
		t:         t,
		users:     map[string]User{Bot: {ID: Bot, Bot: true}},
		faults:    map[string]*Fault{},
		calls:     map[string][]time.Time{},
		throttles: map[string]throttle{},
		files:     map[string]*File{},
		clicks:    map[string]*Click{},
		sockets:   sockets{tickets: map[string]bool{}, acks: map[string]chan []byte{}},
	}
	for _, user := range users {
		s.users[user.ID] = user
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serve)
	mux.HandleFunc("POST /upload/{file}", s.serveUpload)
	mux.HandleFunc("POST /respond/{click}", s.serveResponse)
	mux.HandleFunc("GET /link/{ticket}", s.serveSocket)
	server := httptest.NewServer(mux)
	s.origin, s.URL = server.URL, server.URL+"/api"
	t.Cleanup(func() {
		server.Close()
		s.DropSockets()
		for _, violation := range s.TakeViolations() {
			t.Errorf("fake Slack: %s", violation)
		}
	})
	return s
}

// Env points Preflight at this workspace, with the secrets that the app's settings call for.
func (s *Server) Env() []string {
	env := []string{"SLACK_BOT_TOKEN=" + Token, "SLACK_API_URL=" + s.URL}
	s.locked(func() {
		if s.sockets.enabled {
			env = append(env, "SLACK_APP_TOKEN="+AppToken)
		} else if s.requestURL != "" {
			env = append(env, "SLACK_SIGNING_SECRET="+SigningSecret)
		}
	})
	return env
}

// Break sets a method's fault.
func (s *Server) Break(method string, fault Fault) { s.locked(func() { s.faults[method] = &fault }) }

// Heal ends a method's fault.
func (s *Server) Heal(method string) { s.locked(func() { delete(s.faults, method) }) }

// Revoke takes a scope from the app.
func (s *Server) Revoke(scope string) { s.locked(func() { s.lacking = append(s.lacking, scope) }) }

// GrantOnly leaves the bot with just these scopes.
func (s *Server) GrantOnly(scopes ...string) {
	s.locked(func() { s.lacking = without(botScopes, scopes) })
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(some, item) })
}

// Calls counts the calls of a method that were not throttled.
func (s *Server) Calls(method string) (n int) {
	s.locked(func() { n = len(s.calls[method]) })
	return n
}

// TakeViolations returns the rules broken so far, which then no longer fail the test.
func (s *Server) TakeViolations() (taken []string) {
	s.locked(func() { taken, s.violations = s.violations, nil })
	return taken
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Server) violate(format string, args ...any) {
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

// newID returns an id that nothing else in the workspace has.
func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%06d", prefix, s.serial)
}

func (s *Server) newTS() string { return s.newID(fmt.Sprint(time.Now().Unix(), ".")) }
