package slack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/preflight/preflight/spec"
)

var knownModes = []string{"socket", "http", "reactions"}

const filesScope = "files:write"

type scope struct {
	name, purpose string
	// required says that no request can be decided without it. Without another scope, only that feature is lost.
	required bool
	// when is nil for a scope that every app needs.
	when func(mode string, roles []*spec.ApproverRole) bool
}

// scopes is what the manifest asks for, and what a token is checked against. The
// history scopes are left out: they would let the app read all that people write.
var scopes = []scope{
	{"chat:write", "post requests", true, nil},
	{"users:read", "tell who is voting", true, nil},
	{"channels:read", "check a public channel before a run", false, nil},
	{"groups:read", "check a private channel before a run", false, nil},
	{filesScope, "attach a report, or arguments that are too long for a message", false, nil},
	{"reactions:read", "read votes", true, withReactions},
	{"reactions:write", "add the two emoji to a request", false, withReactions},
	{"users:read.email", "look up slack_emails", true, func(_ string, roles []*spec.ApproverRole) bool {
		return slices.ContainsFunc(roles, func(r *spec.ApproverRole) bool { return len(r.SlackEmails) > 0 })
	}},
	{"usergroups:read", "look up slack_groups", true, func(_ string, roles []*spec.ApproverRole) bool {
		return slices.ContainsFunc(roles, func(r *spec.ApproverRole) bool { return len(r.SlackGroups) > 0 })
	}},
}

func withReactions(mode string, _ []*spec.ApproverRole) bool { return mode == "reactions" }

func scopesFor(mode string, roles []*spec.ApproverRole) []scope {
	return slices.DeleteFunc(slices.Clone(scopes), func(s scope) bool { return s.when != nil && !s.when(mode, roles) })
}

// Manifest returns, as JSON, the manifest of a Slack app with the fewest scopes that serve
// the suite, which may be nil. An empty mode is the one that a run would choose.
// requestURL is where Slack sends clicks in http mode.
func Manifest(suite *spec.Suite, mode, requestURL string, getenv func(string) string) ([]byte, error) {
	suite = cmp.Or(suite, &spec.Suite{})
	mode = cmp.Or(mode, modeOf(suite.Slack, getenv))
	if !slices.Contains(knownModes, mode) {
		return nil, fmt.Errorf("--mode cannot be %q. %s", mode, spec.Suggest(mode, knownModes))
	}
	type object = map[string]any
	interactivity := object{"is_enabled": mode != "reactions"}
	if mode == "http" {
		if u, err := url.Parse(requestURL); err != nil || u.Scheme != "https" || u.Hostname() == "" {
			return nil, errors.New("http mode needs the public https address that Slack sends clicks to; give it as in --url https://preflight.example.com/slack")
		}
		interactivity["request_url"] = requestURL
	} else if requestURL != "" {
		return nil, fmt.Errorf("%s mode has no use for --url; leave it out, or add --mode http", mode)
	}
	var names []string
	for _, s := range scopesFor(mode, suite.Roles) {
		names = append(names, s.name)
	}
	slices.Sort(names)
	return json.MarshalIndent(object{
		"display_information": object{"name": "Preflight", "description": "Asks people to approve what an AI agent is about to do."},
		"features":            object{"bot_user": object{"display_name": "preflight"}},
		"oauth_config":        object{"scopes": object{"bot": names}},
		"settings": object{
			"interactivity":          interactivity,
			"socket_mode_enabled":    mode == "socket",
			"org_deploy_enabled":     false,
			"token_rotation_enabled": false,
		},
	}, "", "  ")
}
