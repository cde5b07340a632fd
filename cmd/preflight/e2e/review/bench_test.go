package review_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// The gates that the tests use. The last fails its run.
const (
	onePerson = `approval_roles = ["release"]`
	twoPeople = onePerson + "\nquorum = 2"
	unmet     = twoPeople + `
  assert "never" {
    condition = "decisions.pass_rate > 1"
    message   = "tell <!channel> and <@U0A>"
  }`
)

// A bench is a finished run, and a workspace whose app is set up for one transport.
type bench struct {
	*fake.Server
	t          *testing.T
	buttons    bool
	suite, dir string
}

func newBench(t *testing.T, mode, gate string) *bench {
	b := &bench{t: t, buttons: mode != "reactions", Server: fake.New(t,
		fake.User{ID: "U0A"}, fake.User{ID: "U0B"}, fake.User{ID: "U0STRANGER"}, fake.User{ID: "U0GUEST", Guest: true},
	)}
	block := fmt.Sprintf("channel = %q\nmode = %q\n", fake.Channel, mode)
	switch mode {
	case "socket":
		b.EnableSocketMode()
	case "http":
		address := testkit.FreeAddress(t)
		b.SetRequestURL("http://" + address + "/slack")
		block += fmt.Sprintf("listen = %q\n", address)
	}
	b.suite = testkit.Suite(t, fmt.Sprintf(`
agent "clerk" {
  command = ["puppet", "call ping {}"]
}
tool "ping" {
  effect = "read"
  simulate {
    result = "true"
  }
}
slack {
  %s
}
approver_role "release" {
  slack_users = ["U0A", "U0B", "U0GUEST"]
}
gate {
  %s
}
scenario "pings" {
  category = "happy_path"
  input    = "Ping."
  expect {
    outcome = "completed"
  }
}`, block, gate))
	b.dir = testkit.Start(t, b.suite, nil).Wait(map[bool]int{true: 1}[gate == unmet]).Out
	return b
}

func inModes(t *testing.T, gate string, test func(*testing.T, *bench), modes ...string) {
	t.Parallel()
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			test(t, newBench(t, mode, gate))
		})
	}
}

type command struct {
	*exec.Cmd
	t      *testing.T
	output strings.Builder
}

func (b *bench) preflight(args ...string) *command {
	c := &command{Cmd: exec.CommandContext(b.t.Context(), "preflight", args...), t: b.t}
	c.Env, c.Stdout, c.Stderr = append(os.Environ(), b.Env()...), &c.output, &c.output
	testkit.Must(b.t, c.Start())
	return c
}

func (b *bench) review(args ...string) *command {
	return b.preflight(append([]string{"review", b.dir}, args...)...)
}

func (c *command) wait(exit int, texts ...string) {
	c.t.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = c.Process.Kill() }).Stop()
	_ = c.Wait()
	if got := c.ProcessState.ExitCode(); got != exit {
		c.t.Fatalf("exit %d, want %d\n%s", got, exit, &c.output)
	}
	testkit.Contains(c.t, c.output.String(), texts...)
}

func (c *command) kill() {
	testkit.Must(c.t, c.Process.Kill())
	c.wait(-1)
}

// open waits until the nth message, from 1, takes votes.
func (b *bench) open(nth int) (m fake.Message) {
	b.t.Helper()
	testkit.Eventually(b.t, "the review takes votes", func() bool {
		if all := b.Messages(); len(all) >= nth {
			m = all[nth-1]
		}
		return strings.Contains(m.Shown, "must approve")
	})
	return m
}

func (b *bench) approve(m fake.Message, user string) {
	if b.buttons {
		b.Click(m, user, "Approve")
	} else {
		b.React(m, fake.Approve(user))
	}
}

func (b *bench) reject(m fake.Message, user string) {
	if b.buttons {
		b.Submit(b.AwaitModal(b.Click(m, user, "Reject")), "Not this week.")
	} else {
		b.React(m, fake.Reject(user))
	}
}

func (b *bench) read(name string) string {
	data, err := os.ReadFile(filepath.Join(b.dir, name))
	testkit.Must(b.t, err)
	return string(data)
}

func (b *bench) digest() string {
	_, digest, err := (&record.Folder{Dir: b.dir}).Evidence()
	testkit.Must(b.t, err)
	return digest
}

func (b *bench) changeEvidence() {
	testkit.Must(b.t, os.WriteFile(filepath.Join(b.dir, record.SuiteDir, "added.hcl"), []byte("# added\n"), 0o666))
}

// wantSignOff checks the sign-off as the rebuilt report.json has it.
func (b *bench) wantSignOff(decision string, override bool, voters ...string) *record.SignOff {
	b.t.Helper()
	var report struct {
		SignOff *record.SignOff `json:"sign_off"`
	}
	testkit.Must(b.t, json.Unmarshal([]byte(b.read("report.json")), &report))
	s := report.SignOff
	if s == nil || s.Decision != decision || s.Override != override || s.Digest != b.digest() || len(s.Votes) != len(voters) {
		b.t.Fatalf("the sign-off is %+v, want %s by %v with override %v", s, decision, voters, override)
	}
	for i, vote := range s.Votes {
		if vote.Voter != voters[i] {
			b.t.Errorf("the votes are %+v, want those of %v", s.Votes, voters)
		}
	}
	return s
}

func (b *bench) wantNoSignOff() {
	b.t.Helper()
	if s, err := (&record.Folder{Dir: b.dir}).SignOff(); s != nil || err != nil {
		b.t.Fatalf("a sign-off was written: %+v, %v", s, err)
	}
}

func (b *bench) wantMessages(n int) {
	b.t.Helper()
	if got := len(b.Messages()); got != n {
		b.t.Fatalf("%d messages were posted, want %d", got, n)
	}
}
