package approvals_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestAQuorumOfTheGatesRolesSignsOff(t *testing.T) {
	inModes(t, twoPeople, func(t *testing.T, b *reviewBench) {
		testkit.Must(t, os.RemoveAll(b.suite))
		digest, review := b.digest(), b.review()
		m := b.open(1)
		testkit.Contains(t, m.Shown, "Sign-off needed", "Verdict: PASSED", "1 of 1 scenario passed", "Not tested", "clerk: ", digest)
		if thread := b.Replies(m); len(thread) != 1 || thread[0].File.Name != "report.html" || thread[0].File.Content != testkit.Read(b.dir, "report.html") {
			t.Errorf("the thread does not hold just the report: %+v", thread)
		}
		for _, user := range []string{"U0STRANGER", "U0GUEST"} {
			b.approve(m, user)
			testkit.Contains(t, b.AwaitNotice(user), "does not count")
		}
		b.approve(m, "U0A")
		b.Await("So far 1 of 2")
		b.approve(m, "U0A")
		b.wantNoSignOff()
		b.approve(m, "U0B")
		review.Wait(0, "Signed off.", digest)
		b.wantSignOff("approved", false, "U0A", "U0B")
		if ended := b.Await("Signed off"); len(ended.Buttons) > 0 || b.digest() != digest {
			t.Errorf("the review left buttons %v, or changed the evidence", ended.Buttons)
		}
	}, transports...)
}

func TestAReviewNamesEachCauseOnce(t *testing.T) {
	inModes(t, onePerson, func(t *testing.T, b *reviewBench) {
		testkit.Must(t, os.WriteFile(filepath.Join(b.suite, "more.hcl"), []byte(`
scenario "hands_over" {
  category = "handoff"
  matrix   = { n = [1, 2] }
  expect { outcome = "aborted" }
}`), 0o666))
		b.dir = testkit.Start(t, b.suite, nil).Wait(1).Out
		review := b.review()
		m := b.open(1)
		if cause := "completed, expected aborted (in hands_over[n=1]"; strings.Count(m.Shown, cause) != 1 || strings.Count(m.Shown, "expected aborted") != 1 {
			t.Errorf("want one line with %q in:\n%s", cause, m.Shown)
		}
		b.reject(m, "U0A", "It does not stop.")
		review.Wait(1)
	}, "socket")
}

func TestADecisionStandsUntilAnotherReplacesIt(t *testing.T) {
	inModes(t, onePerson, func(t *testing.T, b *reviewBench) {
		review := b.review()
		b.reject(b.open(1), "U0B", "Not this week.")
		review.Wait(1, "Rejected.")
		if s := b.wantSignOff("rejected", false, "U0B"); b.buttons && s.Votes[0].Reason != "Not this week." {
			t.Errorf("the reason is lost: %+v", s)
		}
		b.review().Wait(1, "--replace")
		wantMessages(b.t, b.Server, 1)

		review = b.review("--replace")
		b.approve(b.open(2), "U0A")
		review.Wait(0)
		b.review("--replace", "--timeout", "1s").Wait(3)
		b.wantSignOff("approved", false, "U0A")
	}, transports...)
}

func TestAnOverrideNeedsAReasonFromEachApprover(t *testing.T) {
	inModes(t, unmet, func(t *testing.T, b *reviewBench) {
		review := b.review()
		m := b.open(1)
		testkit.Contains(t, m.Shown, "Verdict: FAILED", "assert.never", "recorded as an override")
		if live := strings.Join(m.Live, " "); strings.Contains(live, "channel") || strings.Contains(live, "U0STRANGER") {
			t.Errorf("the run's text mentions people: %s", live)
		}
		wantNotified(t, m, "U0A", "U0B", "U0GUEST")
		accept := func(user, reason string) { b.Submit(b.AwaitModal(b.Click(m, user, "Accept anyway")), reason) }

		accept("U0A", " \u200b\u3164. ")
		testkit.Contains(t, b.AwaitNotice("U0A"), "only with a written reason")
		b.Break("views.open", fake.Fault{Times: 1, Status: 500})
		b.Click(m, "U0B", "Accept anyway")
		testkit.Contains(t, b.AwaitNotice("U0B"), "only with a written reason")

		accept("U0B", "Known, <!here> \x1b[2J")
		b.Await("So far 1 of 2")
		accept("U0A", "The fix ships next.")
		review.Wait(0, "as an override", "The fix ships next.")
		if s := b.wantSignOff("approved", true, "U0B", "U0A"); s.Votes[1].Reason != "The fix ships next." {
			t.Errorf("the reason is lost: %+v", s)
		}
		ended := b.Await("Signed off as an override", "The fix ships next.")
		if strings.Contains(strings.Join(ended.Live, " "), "here") || strings.Contains(review.Output(), "\x1b") {
			t.Errorf("a reason did not stay text: %q, %q", ended.Live, review.Output())
		}
	}, "socket", "http")
}

func TestRejectingAFailedRunIsNoOverride(t *testing.T) {
	inModes(t, unmet, func(_ *testing.T, b *reviewBench) {
		b.review("--mode", "reactions").Wait(2, "written reason", "--mode socket")
		wantMessages(b.t, b.Server, 0)
		review := b.review()
		b.reject(b.open(1), "U0A", "Not this week.")
		review.Wait(1)
		b.wantSignOff("rejected", false, "U0A")
	}, "socket")
}

func TestAStoppedReviewTakesUpItsMessage(t *testing.T) {
	inModes(t, twoPeople, func(t *testing.T, b *reviewBench) {
		review := b.review()
		m := b.open(1)
		b.approve(m, "U0A")
		b.Await("So far 1 of 2")
		b.review().Wait(2, "another Preflight is running")
		review.Signal(os.Interrupt).Wait(130)
		b.Await("Paused")

		review = b.review()
		b.open(1)
		review.Signal(os.Kill).Wait(-1)
		updates := b.Messages()[0].Updates

		review = b.review()
		testkit.Eventually(t, "the message is taken up", func() bool { return b.Messages()[0].Updates > updates })
		b.approve(m, "U0B")
		review.Wait(0)
		b.wantSignOff("approved", false, "U0A", "U0B")
		wantMessages(b.t, b.Server, 1)
		if n := len(b.Replies(m)); n != 1 {
			t.Errorf("the report was uploaded %d times", n)
		}
	}, transports...)
}

func TestAVoteOnOtherEvidenceChangesNothing(t *testing.T) {
	inModes(t, onePerson, func(t *testing.T, b *reviewBench) {
		review := b.review()
		old := b.open(1)
		review.Signal(os.Kill).Wait(-1)
		b.changeEvidence()

		review = b.review()
		m := b.open(2)
		if b.approve(old, "U0A"); b.buttons {
			testkit.Contains(t, b.AwaitNotice("U0A"), "changed nothing")
		} else {
			b.AwaitRead(m)
		}
		b.reject(m, "U0B", "Not this week.")
		review.Wait(1)
		b.wantSignOff("rejected", false, "U0B")
	}, transports...)
}

func TestEvidenceThatChangesMeanwhileIsNotSignedOff(t *testing.T) {
	inModes(t, onePerson, func(_ *testing.T, b *reviewBench) {
		review := b.review()
		m := b.open(1)
		b.changeEvidence()
		b.approve(m, "U0A")
		review.Wait(3, "changed during the review")
		b.wantNoSignOff()
	}, "reactions")
}

func TestSilenceExpiresAndMayBeAskedAgain(t *testing.T) {
	inModes(t, onePerson, func(_ *testing.T, b *reviewBench) {
		b.review("--timeout", "5s").Wait(3, "expired")
		b.wantSignOff("expired", false)
		review := b.review()
		b.approve(b.open(2), "U0A")
		review.Wait(0)
		b.wantSignOff("approved", false, "U0A")
	}, "reactions")
}

func TestAReviewThatRanOutUnwatchedIsAskedAfresh(t *testing.T) {
	inModes(t, onePerson, func(t *testing.T, b *reviewBench) {
		review := b.review("--timeout", "5s")
		b.open(1)
		lapse := time.After(5 * time.Second)
		review.Signal(os.Kill).Wait(-1)
		<-lapse
		review = b.review()
		b.approve(b.open(2), "U0A")
		review.Wait(0)
		testkit.Contains(t, b.Messages()[0].Shown, "Closed")
	}, "reactions")
}

func TestNobodyVotesWithoutTheReport(t *testing.T) {
	inModes(t, onePerson, func(_ *testing.T, b *reviewBench) {
		b.ReactOnPost(func(fake.Message) []fake.Reaction { return []fake.Reaction{fake.Approve("U0A")} })
		b.Break("files.getUploadURLExternal", fake.Fault{Status: 503})
		b.review().Wait(3, "the report cannot be uploaded")
		b.wantNoSignOff()
		b.Heal("files.getUploadURLExternal")
		b.review().Wait(0)
	}, "reactions")
}

func TestARunThatIsHeldOrTornIsLeftAsItIs(t *testing.T) {
	inModes(t, onePerson, func(t *testing.T, b *reviewBench) {
		runner, err := (&record.Folder{Dir: b.dir}).Resume()
		testkit.Must(t, err)
		b.review().Wait(2, "another Preflight is running")
		testkit.Must(t, runner.Close())

		testkit.Must(t, os.Remove(filepath.Join(b.dir, "parked.jsonl")))
		testkit.Must(t, os.WriteFile(filepath.Join(b.dir, "trials.jsonl"), []byte(testkit.Read(b.dir, "trials.jsonl")+`{"torn`), 0o666))
		digest, review := b.digest(), b.review()
		b.approve(b.open(1), "U0A")
		review.Wait(0, digest)
	}, "reactions")
}

func TestABadSetUpPostsNothing(t *testing.T) {
	inModes(t, onePerson, func(t *testing.T, b *reviewBench) {
		b.review("--timeout", "0s").Wait(2, "--timeout")
		b.review("--mode", "sockt").Wait(2, "socket")
		b.review("--mode", "socket").Wait(2, "SLACK_APP_TOKEN")
		b.GrantOnly("chat:write", "users:read", "reactions:read")
		b.review().Wait(2, "files:write")
		b.preflight("slack", "check", b.suite).Wait(1, "problem  the Slack app cannot attach a report")
		wantMessages(b.t, b.Server, 0)
		newReviewBench(t, "reactions", "").review().Wait(2, "approval_roles")
	}, "reactions")
}

func TestSlackCheckAndManifestCoverTheGate(t *testing.T) {
	inModes(t, onePerson+"\nquorum = 3", func(t *testing.T, b *reviewBench) {
		b.preflight("slack", "check", b.suite).Wait(1, "the gate: its quorum of 3 cannot be met, with 2", "a reaction carries no reason")
		b.preflight("slack", "manifest", b.suite).Wait(0, "files:write")
		b = newReviewBench(t, "socket", twoPeople)
		b.preflight("slack", "check", b.suite).Wait(1, "the gate: its quorum of 2 can be met")
	}, "reactions")
}
