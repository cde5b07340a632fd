package slacksetup_test

import (
	"encoding/json"
	"strings"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

type manifest struct {
	OAuth struct {
		Scopes struct{ Bot []string }
	} `json:"oauth_config"`
	Settings struct {
		Socket        bool `json:"socket_mode_enabled"`
		Interactivity struct {
			Enabled bool   `json:"is_enabled"`
			URL     string `json:"request_url"`
		}
	}
}

func manifestOf(t *testing.T, dir string, env []string, args ...string) (m manifest) {
	t.Helper()
	if err := json.Unmarshal([]byte(slackCommand(t, 0, dir, env, append([]string{"manifest"}, args...)...)), &m); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestManifest(t *testing.T) {
	t.Parallel()
	const (
		buttons   = "channels:read chat:write files:write groups:read users:read"
		reactions = "channels:read chat:write files:write groups:read reactions:read reactions:write users:read"
		address   = "https://preflight.example.com/slack"
	)
	empty := t.TempDir()
	emails := shop{slack: channel("C1") + `mode = "socket"`, role: `slack_emails = ["lead@example.com"]`}.write(t)
	groups := shop{slack: channel("C1"), role: `slack_groups = ["@finance"]`}.write(t)
	for name, c := range map[string]struct {
		dir            string
		env, args      []string
		scopes, url    string
		socket, clicks bool
	}{
		"no suite":        {dir: empty, scopes: reactions},
		"an app token":    {dir: empty, env: []string{"SLACK_APP_TOKEN=xapp-1"}, scopes: buttons, socket: true, clicks: true},
		"http":            {dir: empty, args: []string{"--mode", "http", "--url", address}, scopes: buttons, url: address, clicks: true},
		"the suite here":  {dir: emails, scopes: buttons + " users:read.email", socket: true, clicks: true},
		"flag over suite": {dir: emails, args: []string{"--mode", "reactions"}, scopes: reactions + " users:read.email"},
		"groups":          {dir: empty, args: []string{groups}, scopes: strings.Replace(reactions, "users:", "usergroups:read users:", 1)},
	} {
		m := manifestOf(t, c.dir, c.env, c.args...)
		if s := m.Settings; strings.Join(m.OAuth.Scopes.Bot, " ") != c.scopes || s.Socket != c.socket || s.Interactivity.Enabled != c.clicks || s.Interactivity.URL != c.url {
			t.Errorf("%s: %+v", name, m)
		}
	}
}

func TestManifestRefusals(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"manifest --mode sockets":                       `"socket"`,
		"manifest --mode http":                          "--url https://",
		"manifest --mode http --url http://example.com": "public https address",
		"manifest --url https://example.com":            "add --mode http",
		"manifest nowhere":                              "does not exist",
		"chekc":                                         "unknown command",
	} {
		testkit.Contains(t, slackCommand(t, 2, t.TempDir(), nil, strings.Fields(args)...), want)
	}
}

func TestManifestScopesAreEnoughForARun(t *testing.T) {
	t.Parallel()
	slack := workspace(t)
	suite := shop{channel(fake.Channel), "slack_emails = [\"lead@example.com\"]\nslack_groups = [\"@finance\"]", "quorum = 2"}.write(t)
	slack.GrantOnly(manifestOf(t, suite, nil).OAuth.Scopes.Bot...)
	testkit.Contains(t, slackCommand(t, 0, suite, slack.Env(), "check"), "has every scope")
	run := testkit.Start(t, suite, slack.Env())
	slack.React(slack.Await(), fake.Approve("U0A"), fake.Approve("U0B"))
	run.Wait(0)
}
