package approvals_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// The gates that the tests use. The last fails its run.
const (
	onePerson = `approval_roles = ["release"]`
	twoPeople = onePerson + "\nquorum = 2"
	unmet     = twoPeople + `
  assert "never" {
    condition = "decisions.pass_rate > 1"
    message   = "tell <!channel> and <@U0STRANGER>"
  }`
)

// A reviewBench is a bench with a finished run.
type reviewBench struct {
	*bench
	dir string
}

func newReviewBench(t *testing.T, mode, gate string) *reviewBench {
	b := &reviewBench{bench: newBench(t, mode)}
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
}`, channel(fake.Channel)+b.block, gate))
	b.dir = testkit.Start(t, b.suite, nil).Wait(map[bool]int{true: 1}[gate == unmet]).Out
	return b
}

func inModes(t *testing.T, gate string, test func(*testing.T, *reviewBench), modes ...string) {
	t.Parallel()
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			test(t, newReviewBench(t, mode, gate))
		})
	}
}

func (b *reviewBench) preflight(args ...string) *testkit.Process {
	return testkit.Spawn(b.t, "", b.Env(), "preflight", args...)
}

func (b *reviewBench) review(args ...string) *testkit.Process {
	return b.preflight(append([]string{"review", b.dir}, args...)...)
}

// open waits until the nth message, from 1, takes votes.
func (b *reviewBench) open(nth int) (m fake.Message) {
	b.t.Helper()
	testkit.Eventually(b.t, "the review takes votes", func() bool {
		if all := b.Messages(); len(all) >= nth {
			m = all[nth-1]
		}
		return strings.Contains(m.Shown, "must approve")
	})
	return m
}

func (b *reviewBench) digest() string {
	_, digest, err := (&record.Folder{Dir: b.dir}).Evidence()
	testkit.Must(b.t, err)
	return digest
}

func (b *reviewBench) changeEvidence() {
	testkit.Must(b.t, os.WriteFile(filepath.Join(b.dir, record.SuiteDir, "added.hcl"), []byte("# added\n"), 0o666))
}

// wantSignOff checks the sign-off as the rebuilt report.json has it.
func (b *reviewBench) wantSignOff(decision string, override bool, voters ...string) *record.SignOff {
	b.t.Helper()
	var report struct {
		SignOff *record.SignOff `json:"sign_off"`
	}
	testkit.Must(b.t, json.Unmarshal([]byte(testkit.Read(b.dir, "report.json")), &report))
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

func (b *reviewBench) wantNoSignOff() {
	b.t.Helper()
	if s, err := (&record.Folder{Dir: b.dir}).SignOff(); s != nil || err != nil {
		b.t.Fatalf("a sign-off was written: %+v, %v", s, err)
	}
}
