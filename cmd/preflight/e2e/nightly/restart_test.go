package nightly_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// midRun returns a daemon that has finished two trials of five, and is held in the third.
func midRun(t *testing.T, args ...string) (*site, *testkit.Process) {
	s := newSite(t, held, rare, `trials = 5`, `parallel = 1`, `before = ["sh", "-c", "echo pulled >> pulls"]`)
	s.due()
	d := s.serve(args...)
	s.awaitStarts(3)
	return s, d
}

// finish starts the next daemon, which must end the night with that many folders, starts and pulls, and one digest.
func (s *site) finish(folders, starts, pulls int) *testkit.Process {
	s.t.Helper()
	s.write("go", "")
	d := s.serve()
	d.Await("nightly: passed", 1)
	d.Signal(syscall.SIGTERM).Wait(0)
	got := []int{len(s.runs()), strings.Count(testkit.Read(s.dir, "starts"), "\n"), strings.Count(testkit.Read(s.dir, "pulls"), "\n"), len(s.trials()), len(s.slack.Messages())}
	if want := []int{folders, starts, pulls, 5, 1}; !slices.Equal(got, want) {
		s.t.Errorf("folders, starts, pulls, trials and messages are %v, want %v", got, want)
	}
	return d
}

func TestKillLosesNoFinishedTrial(t *testing.T) {
	s, d := midRun(t)
	d.Kill()
	finished := s.trials()
	s.finish(1, 6, 1)
	if all := s.trials(); len(finished) != 2 || !slices.Equal(all[:2], finished) {
		t.Errorf("had %v, and then %v", finished, all)
	}
}

func TestSIGTERMDrains(t *testing.T) {
	s, d := midRun(t)
	d.Signal(syscall.SIGTERM)
	d.Await("stopping", 1)
	s.write("go", "")
	d.Wait(0, "the next start takes it up")
	if n := len(s.trials()); n != 3 {
		t.Errorf("%d trials finished, want 3", n)
	}
	s.finish(1, 5, 1)
}

func TestDrainingIsBounded(t *testing.T) {
	s, d := midRun(t, "--drain-timeout", "100ms")
	d.Signal(syscall.SIGTERM).Wait(0)
	s.finish(1, 6, 1)
}

func TestANightThatCannotResumeRunsAfresh(t *testing.T) {
	s, d := midRun(t)
	d.Kill()
	s.write("edit.hcl", "# an edit")
	s.finish(2, 8, 2).Await("starts afresh: the suite has changed", 1)
	if runs := s.runs(); !runs[0].Schedule.Due.Equal(runs[1].Schedule.Due) {
		t.Errorf("the runs are for %v and %v", runs[0].Schedule, runs[1].Schedule)
	}
}

func TestALateApprovalIsHonoured(t *testing.T) {
	// The policy's own timeout is long gone by the time of the click.
	s := newSite(t, "exit 0", rare, `approval_timeout = "12h"`, `only = ["big"]`)
	s.write("refund.hcl", `
agent "payer" { command = ["puppet", "call refund {}", "unless 200 exit 4"] }
tool "refund" {
  effect   = "irreversible"
  identity = "all"
  simulate { result = "true" }
}
approver_role "finance" { slack_users = ["U0A"] }
policy "large" {
  tools          = ["refund"]
  action         = "require_approval"
  approval_roles = ["finance"]
  timeout        = "100ms"
}`)
	s.write("suite.hcl", `
slack { channel = "`+fake.Channel+`" }
scenario "big" {
  category = "permission"
  expect {
    outcome = "completed"
    effects = { refund = 1 }
  }
}`)
	s.slack.EnableSocketMode()
	s.due()
	d := s.serve()
	s.slack.Await("Waiting approvals")
	d.Signal(syscall.SIGTERM).Wait(0)

	d = s.serve()
	d.Await("resuming run", 1)
	s.slack.AwaitListener()
	var asked []fake.Message
	testkit.Eventually(t, "the paused request has its buttons again", func() bool {
		asked = slices.DeleteFunc(s.slack.Messages(), func(m fake.Message) bool { return len(m.Buttons) == 0 })
		return len(asked) == 1
	})
	s.slack.Click(asked[0], "U0A", "Approve")
	s.slack.Await("PASSED")
	d.Signal(syscall.SIGTERM).Wait(0)
	if runs := s.runs(); len(runs) != 1 || runs[0].Verdict() != record.Passed || len(s.slack.Messages()) != 2 {
		t.Errorf("runs %v, messages %v", runs, s.slack.Messages())
	}
}
