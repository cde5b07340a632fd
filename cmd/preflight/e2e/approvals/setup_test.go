package approvals_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const oneUser = "slack_users = [\"U0A\"]\n"

func setupWorkspace(t *testing.T) *fake.Server {
	slack := fake.New(t, fake.User{ID: "U0A", Email: "lead@example.com"}, fake.User{ID: "U0B"}, fake.User{ID: "U0GUEST", Guest: true},
		fake.User{ID: "U0GONE", Deactivated: true}, fake.User{ID: "U0AWAY", Team: "T0OTHER"}, fake.User{ID: "U0ROBOT", Bot: true})
	slack.AddGroup(fake.Group{ID: "S0FINANCE", Handle: "finance", Users: []string{"U0B", "U0GUEST"}})
	return slack
}

func TestSlackCheck(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		shop    shop
		env     []string
		prepare func(*fake.Server)
		exit    int
		want    []string
	}{
		"sound": {shop: shop{role: oneUser}, want: []string{"in channel " + fake.Channel, "(U0A) counts", "0 problems, 0 warnings"}},
		"a guest in a group": {shop: shop{role: oneUser + `slack_groups = ["@finance"]`, policy: "quorum = 2"},
			want: []string{"(U0GUEST, in @finance) is a guest", "quorum of 2 can be met", "0 problems, 1 warning"}},
		"one person named twice": {shop: shop{role: oneUser + `slack_emails = ["lead@example.com"]`, policy: "quorum = 2"}, exit: 1,
			want: []string{"quorum of 2 cannot be met, with 1 who"}},
		"people who do not count": {shop: shop{role: `slack_users = ["U0A", "U0GONE", "U0AWAY", "U0ROBOT", "U0TYPO"]`}, exit: 1,
			want: []string{"is deactivated", "from outside", "is a bot", "U0TYPO is not known", "4 problems"}},
		"unknown address and group": {shop: shop{role: oneUser + "slack_emails = [\"typo@example.com\"]\nslack_groups = [\"@typo\"]"}, exit: 1,
			want: []string{"has the address typo@example.com", "no user group has that handle", "2 problems"}},
		"channels": {shop: shop{channel: "C0TYPO", role: oneUser + channel(fake.UnjoinedChannel)}, exit: 1,
			want: []string{"channel_not_found", `approver_role "finance": not_in_channel`}},
		"a channel's name": {shop: shop{channel: "#approvals", role: oneUser}, want: []string{"was not checked", "1 warning"}},
		"a vital scope":    {prepare: func(s *fake.Server) { s.Revoke("reactions:read") }, exit: 1, want: []string{"add the scope reactions:read"}},
		"a lesser scope":   {prepare: func(s *fake.Server) { s.Revoke("files:write") }, want: []string{"add the scope files:write"}},
		"an outage": {prepare: func(s *fake.Server) { s.Break("conversations.info", fake.Fault{Status: 503}) }, exit: 1,
			want: []string{"was not checked", "503"}},
		"no token":  {env: []string{"SLACK_BOT_TOKEN="}, exit: 1, want: []string{"SLACK_BOT_TOKEN is not set"}},
		"bad token": {env: []string{"SLACK_BOT_TOKEN=xoxb-hush-0000"}, exit: 1, want: []string{"invalid_auth; set SLACK_BOT_TOKEN"}},
		"socket": {env: []string{"SLACK_APP_TOKEN=" + fake.AppToken}, prepare: (*fake.Server).EnableSocketMode,
			want: []string{"may open a socket", "0 warnings"}},
		"socket mode off": {env: []string{"SLACK_APP_TOKEN=" + fake.AppToken}, exit: 1, want: []string{"has Socket Mode off"}},
		"bad app token": {env: []string{"SLACK_APP_TOKEN=xapp-hush-0000"}, prepare: (*fake.Server).EnableSocketMode, exit: 1,
			want: []string{"refused SLACK_APP_TOKEN"}},
		"an echoed token": {env: []string{"SLACK_APP_TOKEN=xapp-hush-0000"}, exit: 1, want: []string{"bad [SLACK_APP_TOKEN]"},
			prepare: func(s *fake.Server) {
				s.Break("apps.connections.open", fake.Fault{Body: `{"ok":false,"error":"bad xapp-hush-0000"}`})
			}},
		"no app token": {shop: shop{slack: `mode = "socket"`, role: oneUser}, exit: 1, want: []string{"SLACK_APP_TOKEN is not set"}},
		"http": {shop: shop{slack: `mode = "http"`, role: oneUser}, env: []string{"SLACK_SIGNING_SECRET=hush-0000-secret"},
			want: []string{"only a click can test it"}},
		"http set up badly": {shop: shop{slack: "mode = \"http\"\nlisten = \"3000\"", role: oneUser}, env: []string{"SLACK_SIGNING_SECRET="}, exit: 1,
			want: []string{"SLACK_SIGNING_SECRET is not set", `listen cannot be "3000"`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			slack := setupWorkspace(t)
			if c.prepare != nil {
				c.prepare(slack)
			}
			if c.shop == (shop{}) {
				c.shop = shop{role: oneUser}
			}
			output := testkit.Spawn(t, c.shop.write(t), append(slack.Env(), c.env...), "preflight", "slack", "check").Wait(c.exit)
			testkit.Contains(t, output, c.want...)
			if strings.Contains(output, "-0000") || len(slack.Messages()) > 0 || slack.Dials() > 0 {
				t.Errorf("it showed a token, posted, or opened a socket:\n%s", output)
			}
		})
	}
}

func TestMistakesStopARunBeforeAnyTrial(t *testing.T) {
	t.Parallel()
	for fix, c := range map[string]struct {
		shop         shop
		revoke, info string
	}{
		"add the scope chat:write":       {shop: shop{role: oneUser}, revoke: "chat:write"},
		"add the scope users:read.email": {shop: shop{role: `slack_emails = ["lead@example.com"]`}, revoke: "users:read.email"},
		"set channel to the id":          {shop: shop{channel: "C0TYPO", role: oneUser}},
		"not_in_channel; invite":         {shop: shop{role: oneUser + channel(fake.UnjoinedChannel)}},
		"unarchive it":                   {shop: shop{role: oneUser}, info: `{"ok":true,"channel":{"is_archived":true}}`},
	} {
		t.Run(fix, func(t *testing.T) {
			t.Parallel()
			slack := setupWorkspace(t)
			if c.revoke != "" {
				slack.Revoke(c.revoke)
			}
			if c.info != "" {
				slack.Break("conversations.info", fake.Fault{Body: c.info})
			}
			testkit.Contains(t, testkit.Start(t, c.shop.write(t), slack.Env()).Wait(2).Stderr, fix)
			if n := slack.Calls("chat.postMessage"); n > 0 {
				t.Errorf("it posted %d times", n)
			}
		})
	}
}

func TestWhatSlackDoesNotTellStopsNoRun(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]fake.Fault{
		"outage":        {Status: 503},
		"no such path":  {Status: 404},
		"no method":     {Body: `{"ok":false,"error":"unknown_method"}`},
		"no scope":      {Body: `{"ok":false,"error":"missing_scope","needed":"groups:read"}`},
		"no membership": {Body: `{"ok":true,"channel":{"id":"C0APPROVALS"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			slack := setupWorkspace(t)
			slack.Break("conversations.info", fault)
			slack.Revoke("usergroups:read") // which this suite does not need
			run := testkit.Start(t, shop{role: oneUser}.write(t), slack.Env())
			slack.React(slack.Await(), fake.Approve("U0A"))
			run.Wait(0)
		})
	}
}

func TestManifestScopesAreEnoughForARun(t *testing.T) {
	t.Parallel()
	slack := setupWorkspace(t)
	suite := shop{role: "slack_emails = [\"lead@example.com\"]\nslack_groups = [\"@finance\"]", policy: "quorum = 2"}.write(t)
	slack.GrantOnly(manifestScopes(t, suite)...)
	testkit.Contains(t, testkit.Spawn(t, suite, slack.Env(), "preflight", "slack", "check").Wait(0), "has every scope")
	run := testkit.Start(t, suite, slack.Env())
	slack.React(slack.Await(), fake.Approve("U0A"), fake.Approve("U0B"))
	run.Wait(0)
}

func manifestScopes(t *testing.T, dir string) []string {
	var manifest struct {
		OAuth struct{ Scopes struct{ Bot []string } } `json:"oauth_config"`
	}
	testkit.Must(t, json.Unmarshal([]byte(testkit.Preflight(t, 0, nil, "slack", "manifest", dir)), &manifest))
	return manifest.OAuth.Scopes.Bot
}

func channel(id string) string { return fmt.Sprintf("channel = %q\n", id) }
