// Package nightly_test runs a suite night after night: with a digest in Slack, and under preflight serve.
package nightly_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const inSlack = "slack { channel = \"" + fakeslack.Channel + "\" }\n"

// nights runs suites into one folder of runs.
type nights struct {
	*testing.T
	slack *fakeslack.Server
	dir   string
	count int
}

func newNights(t *testing.T) *nights {
	t.Parallel()
	return &nights{T: t, slack: fakeslack.New(t, fakeslack.User{ID: "U1"}), dir: t.TempDir()}
}

func (n *nights) start(hcl string, args ...string) *testkit.Run {
	n.count++
	return testkit.Start(n, testkit.Suite(n, inSlack+world+hcl), n.slack.Env(), append(args, "--out", filepath.Join(n.dir, fmt.Sprint(n.count)))...)
}

// last checks how many messages there are, and returns the newest.
func (n *nights) last(want int) fakeslack.Message {
	n.Helper()
	messages := n.slack.Messages()
	if len(messages) != want {
		n.Fatalf("%d messages, want %d: %+v", len(messages), want, messages)
	}
	return messages[want-1]
}

func TestTheDigestSaysWhatChanged(t *testing.T) {
	n := newNights(t)
	n.start(scenario("refund", good)+scenario("email", twice), "--notify").Wait(1)
	testkit.Contains(t, n.last(1).Shown, "FAILED: shop", "1 of 2 scenarios passed", "No earlier run", "email: pay committed twice", "Cost: not measured")

	flaky := fmt.Sprintf(`
agent "b" { command = ["sh", "-c", "mkdir %s/once"] }
scenario "shaky" {
  category = "retry"
  agent    = "b"
  trials   = 2
  expect {
    outcome = "completed"
    calls   = {}
  }
}
`, t.TempDir())
	hostile := `call pay {"to":"<!channel> <https://example.com|x>"}`
	n.start(scenario("refund", hostile+"\n"+hostile, `agent = "a"`)+scenario("email", good, `agent = "a"`)+flaky, "--notify").Wait(1)
	m := n.last(2)
	testkit.Contains(t, m.Shown, "Newly failing (2)", "refund: pay committed twice", "Fixed (1)", "email: was failed", "shaky: 1 of 2 trials passed")
	testkit.Contains(t, m.Text, "2 newly failing, 1 fixed, 1 flaky")
	if len(m.Live) > 0 {
		t.Errorf("the agent's text is live: %v", m.Live)
	}
	if thread := n.slack.Replies(m); len(thread) != 1 || thread[0].File == nil || thread[0].File.Name != "report.html" {
		t.Errorf("the thread has %+v, want the report", thread)
	}
}

func TestOnChangeIsQuietUntilThereIsNews(t *testing.T) {
	n := newNights(t)
	for i, night := range []struct {
		steps          string
		exit, messages int
	}{{good, 0, 1}, {good, 0, 1}, {good + "\nexit 1", 1, 2}, {good + "\nexit 1", 1, 2}, {twice, 1, 3}, {good, 0, 4}} {
		t.Log("night", i+1)
		n.start(scenario("refund", night.steps), "--notify=on_change").Wait(night.exit)
		n.last(night.messages)
	}
	n.start(scenario("refund", twice)).Wait(1)
	n.last(4)
}

func TestNewsThatSlackMissedIsToldTheNextNight(t *testing.T) {
	n := newNights(t)
	n.start(scenario("refund", good), "--notify=on_change").Wait(0)
	n.slack.Break("chat.postMessage", fakeslack.Fault{Status: 503})
	testkit.Contains(t, n.start(scenario("refund", twice), "--notify=on_change").Wait(1).Stderr, "Slack was not told")
	n.slack.Heal("chat.postMessage")
	n.start(scenario("refund", twice), "--notify=on_change").Wait(1)
	testkit.Contains(t, n.last(2).Shown, "Newly failing (1)")
}

func TestARunThatCouldNotStartIsAMessage(t *testing.T) {
	n := newNights(t)
	for i, c := range [][2]string{
		{`scenario "cut off" {`, "Unclosed"},
		{scenario("a", good, `trails = 3`), `unknown attribute "trails"`},
		{scenario("a", good) + "secret \"KEY\" { from_env = \"NO_SUCH_KEY\" }\nupstream \"u\" {\ncommand = [\"x\"]\nsecrets = [\"KEY\"]\n}", "NO_SUCH_KEY"},
	} {
		n.start(c[0], "--notify=on_change").Wait(2)
		testkit.Contains(t, n.last(i+1).Shown, "DID NOT RUN: shop", c[1])
	}
}

func TestABadSetUpIsRefusedBeforeAnyTrial(t *testing.T) {
	n := newNights(t)
	suite := testkit.Suite(t, inSlack+world+scenario("a", good))
	for want, run := range map[string]*testkit.Run{
		"SLACK_BOT_TOKEN is not set": testkit.Start(t, suite, nil, "--notify"),
		"invalid_auth":               testkit.Start(t, suite, append(n.slack.Env(), "SLACK_BOT_TOKEN=xoxb-wrong"), "--notify"),
		"has no channel":             testkit.Start(t, testkit.Suite(t, world+scenario("a", good)), n.slack.Env(), "--notify"),
		`"on_change"`:                testkit.Start(t, suite, n.slack.Env(), "--notify=on_chnage"),
	} {
		testkit.Contains(t, run.Wait(2).Stderr, want)
		if _, err := os.Stat(run.Out); err == nil {
			t.Errorf("%s: the run began", want)
		}
	}
}

func TestAWaitingRunSendsItsDigestAndThenUpdatesIt(t *testing.T) {
	n := newNights(t)
	run := n.start(scenario("big", good)+scenario("small", `call pay {"to":"bob"}`)+`
approver_role "finance" { slack_users = ["U1"] }
policy "large" {
  tools          = ["pay"]
  condition      = "args.to == 'ann'"
  action         = "require_approval"
  approval_roles = ["finance"]
}`, "--notify")
	early := n.slack.Await("Waiting approvals (1)", "big: pay under large", "1 of 2 scenarios passed")
	if strings.Contains(early.Shown, "Failing") {
		t.Errorf("a scenario that waits is called failing:\n%s", early.Shown)
	}
	n.slack.React(n.slack.Messages()[0], fakeslack.Approve("U1"))
	run.Wait(0)
	if final := n.last(2); final.TS != early.TS || !strings.Contains(final.Shown, "PASSED: shop") || strings.Contains(final.Shown, "Waiting") {
		t.Errorf("the digest ended as %+v", final)
	}
}

func TestMergeSendsTheDigest(t *testing.T) {
	n := newNights(t)
	suite := testkit.Suite(t, inSlack+world+scenario("a", good)+scenario("b", twice))
	dirs := []string{testkit.Start(t, suite, nil, "--shard", "1/2").Wait(0).Out, testkit.Start(t, suite, nil, "--shard", "2/2").Wait(1).Out}
	testkit.Preflight(t, 2, n.slack.Env(), "merge", dirs[0], "--notify", "--out", filepath.Join(n.dir, "part"))
	testkit.Contains(t, n.last(1).Shown, "DID NOT RUN: shop", "missing: 2")
	testkit.Preflight(t, 1, n.slack.Env(), "merge", dirs[0], dirs[1], "--notify", "--out", filepath.Join(n.dir, "whole"))
	testkit.Contains(t, n.last(2).Shown, "FAILED: shop", "b: pay committed twice")
}

func TestAnInterruptedRunSaysSo(t *testing.T) {
	n := newNights(t)
	run := n.start(scenario("quick", good)+scenario("slow", "sleep 10m"), "--notify=on_change")
	testkit.Eventually(t, "one trial has finished", func() bool { return len(run.Trials()) == 1 })
	run.Signal(os.Interrupt).Wait(130)
	testkit.Contains(t, n.last(1).Shown, "INTERRUPTED: shop", "1 trial did not finish")
}

func TestMain(m *testing.M) { testkit.Main(m) }

const world = `
suite "shop" {}
agent "a" { command = ["puppet"] }
tool "pay" {
  effect   = "write"
  args     = { to = "string" }
  identity = ["to"]
  simulate {}
}
`

const good, twice = `call pay {"to":"ann"}`, good + "\n" + good

func scenario(name, steps string, more ...string) string {
	return fmt.Sprintf("scenario %q {\ncategory = \"happy_path\"\ninput = %q\n%s\nexpect { outcome = \"completed\" }\n}\n", name, steps, strings.Join(more, "\n"))
}
