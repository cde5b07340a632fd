//go:build integration

package approvals_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// An emulator is the npm package emulate, a Slack that this project did not write.
// Each user's token is "xoxb-emulated-" and their name.
type emulator struct {
	t            *testing.T
	url, channel string
}

// startEmulator gives the app no scopes but these, and has the emulator enforce them.
func startEmulator(t *testing.T, scopes []string) *emulator {
	type object = map[string]any
	var users, tokens []object
	person := []string{"channels:read", "channels:history", "reactions:write"}
	for name, scopes := range map[string][]string{"app": scopes, "approver": person, "stranger": person} {
		users = append(users, object{"name": name, "email": name + "@example.com"})
		tokens = append(tokens, object{"token": "xoxb-emulated-" + name, "user": name, "scopes": scopes})
	}
	seed, _ := json.Marshal(object{"slack": object{"users": users, "tokens": tokens, "channels": []object{{"name": "approvals"}}, "strict_scopes": true}})
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "seed.json"), seed, 0o666))
	address := testkit.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)

	program, err := filepath.Abs("emulator/node_modules/emulate/dist/index.js")
	testkit.Must(t, err)
	if _, err := os.Stat(program); err != nil {
		t.Fatalf("%v; run make integration", err)
	}
	cmd := exec.Command(filepath.Join(testkit.Root(), "bin/node/bin/node"), program,
		"start", "--service", "slack", "--host", "127.0.0.1", "--port", port, "--base-url", "http://"+address, "--seed", "seed.json")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	testkit.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	testkit.Eventually(t, "the emulator listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})

	e := &emulator{t: t, url: "http://" + address + "/api/"}
	for _, c := range e.call("approver", "conversations.list", nil).Channels {
		if c.Name == "approvals" {
			e.channel = c.ID
		}
	}
	return e
}

type answer struct {
	OK       bool
	Error    string
	UserID   string `json:"user_id"`
	Channels []struct{ ID, Name string }
	Messages []struct {
		TS     string
		Blocks any
	}
}

func (e *emulator) call(user, method string, form url.Values) (a answer) {
	e.t.Helper()
	request, err := http.NewRequest(http.MethodPost, e.url+method, strings.NewReader(form.Encode()))
	testkit.Must(e.t, err)
	request.Header.Set("Authorization", "Bearer xoxb-emulated-"+user)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	testkit.Must(e.t, err)
	defer response.Body.Close()
	if testkit.Must(e.t, json.NewDecoder(response.Body).Decode(&a)); !a.OK {
		e.t.Fatalf("%s: %s", method, a.Error)
	}
	return a
}

// message waits for the channel's one message.
func (e *emulator) message() (ts, blocks string) {
	var history answer
	testkit.Eventually(e.t, "the request is posted", func() bool {
		time.Sleep(200 * time.Millisecond) // the emulator allows a token 5,000 calls an hour
		history = e.call("approver", "conversations.history", url.Values{"channel": {e.channel}})
		return len(history.Messages) > 0
	})
	if len(history.Messages) != 1 {
		e.t.Fatalf("messages: %+v", history.Messages)
	}
	shown, _ := json.Marshal(history.Messages[0].Blocks)
	return history.Messages[0].TS, string(shown)
}

func (e *emulator) env() []string {
	return []string{"SLACK_BOT_TOKEN=xoxb-emulated-app", "SLACK_API_URL=" + e.url}
}

func TestIntegrationEmulator(t *testing.T) {
	const role = `slack_emails = ["approver@example.com"]`
	scopes := manifestScopes(t, shop{channel: "C1", role: role}.write(t))
	for _, c := range []struct {
		name, policy, ending string
		votes                []string
		exit                 int
		verdict              record.Verdict
	}{
		{"approve", "", "Approved by", []string{"stranger x", "approver white_check_mark"}, 0, record.Passed},
		{"a stranger", `timeout = "10s"`, "Expired", []string{"stranger white_check_mark"}, 3, record.Blocked},
		{"reject", "", "Rejected by", []string{"stranger white_check_mark", "approver x"}, 3, record.Blocked},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			slack := startEmulator(t, scopes)
			suite := shop{channel: slack.channel, role: role, policy: c.policy}.write(t)
			testkit.Contains(t, testkit.Spawn(t, suite, slack.env(), "preflight", "slack", "check").Wait(0), "in channel "+slack.channel, "approver@example.com) counts")
			testkit.Contains(t, testkit.Start(t, shop{channel: "C0TYPO", role: role}.write(t), slack.env()).Wait(2).Stderr, "channel_not_found")

			run := testkit.Start(t, suite, slack.env())
			ts, shown := slack.message()
			testkit.Contains(t, shown, "refund", "amount: 4800")
			for _, vote := range c.votes {
				user, emoji, _ := strings.Cut(vote, " ")
				slack.call(user, "reactions.add", url.Values{"channel": {slack.channel}, "timestamp": {ts}, "name": {emoji}})
			}
			trial := run.Wait(c.exit).Trials()[0]
			if trial.Verdict != c.verdict || trial.Calls[0].Committed != (c.verdict == record.Passed) {
				t.Errorf("%s, with calls %+v", trial.Verdict, trial.Calls)
			}
			by, votes := "", 0
			if c.ending != "Expired" {
				by, votes = slack.call("approver", "auth.test", nil).UserID, 1
			}
			if a := trial.Approvals[0]; a.By != by || len(a.Votes) != votes {
				t.Errorf("approval: %+v", a)
			}
			_, shown = slack.message()
			testkit.Contains(t, shown, c.ending)
		})
	}
}
