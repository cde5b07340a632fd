package review_test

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

var allModes = []string{"socket", "http", "reactions"}

func TestAQuorumOfTheGatesRolesSignsOff(t *testing.T) {
	inModes(t, twoPeople, func(t *testing.T, b *bench) {
		testkit.Must(t, os.RemoveAll(b.suite))
		digest, review := b.digest(), b.review()
		m := b.open(1)
		testkit.Contains(t, m.Shown, "Sign-off needed", "Verdict: PASSED", "1 of 1 scenario passed", "Not tested", "clerk: ", digest)
		if thread := b.Replies(m); len(thread) != 1 || thread[0].File.Name != "report.html" || thread[0].File.Content != b.read("report.html") {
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
		review.wait(0, "Signed off.", digest)
		b.wantSignOff("approved", false, "U0A", "U0B")
		if ended := b.Await("Signed off"); len(ended.Buttons) > 0 || b.digest() != digest {
			t.Errorf("the review left buttons %v, or changed the evidence", ended.Buttons)
		}
	}, allModes...)
}

func TestADecisionStandsUntilAnotherReplacesIt(t *testing.T) {
	inModes(t, onePerson, func(t *testing.T, b *bench) {
		review := b.review()
		b.reject(b.open(1), "U0B")
		review.wait(1, "Rejected.")
		if s := b.wantSignOff("rejected", false, "U0B"); b.buttons && s.Votes[0].Reason != "Not this week." {
			t.Errorf("the reason is lost: %+v", s)
		}
		b.review().wait(1, "--replace")
		b.wantMessages(1)

		review = b.review("--replace")
		b.approve(b.open(2), "U0A")
		review.wait(0)
		b.review("--replace", "--timeout", "1s").wait(3)
		b.wantSignOff("approved", false, "U0A")
	}, allModes...)
}

func TestAnOverrideNeedsAReasonFromEachApprover(t *testing.T) {
	inModes(t, unmet, func(t *testing.T, b *bench) {
		review := b.review()
		m := b.open(1)
		testkit.Contains(t, m.Shown, "Verdict: FAILED", "assert.never", "recorded as an override")
		if live := strings.Join(m.Live, " "); strings.Contains(live, "channel") || strings.Contains(live, "U0A") {
			t.Errorf("the run's text mentions people: %s", live)
		}
		accept := func(user, reason string) { b.Submit(b.AwaitModal(b.Click(m, user, "Accept anyway")), reason) }

		accept("U0A", " \u200b\u3164. ")
		testkit.Contains(t, b.AwaitNotice("U0A"), "only with a written reason")
		b.Break("views.open", fake.Fault{Times: 1, Status: 500})
		b.Click(m, "U0B", "Accept anyway")
		testkit.Contains(t, b.AwaitNotice("U0B"), "only with a written reason")

		accept("U0B", "Known, <!here> \x1b[2J")
		b.Await("So far 1 of 2")
		accept("U0A", "The fix ships next.")
		review.wait(0, "as an override", "The fix ships next.")
		if s := b.wantSignOff("approved", true, "U0B", "U0A"); s.Votes[1].Reason != "The fix ships next." {
			t.Errorf("the reason is lost: %+v", s)
		}
		ended := b.Await("Signed off as an override", "The fix ships next.")
		if strings.Contains(strings.Join(ended.Live, " "), "here") || strings.Contains(review.output.String(), "\x1b") {
			t.Errorf("a reason did not stay text: %q, %q", ended.Live, &review.output)
		}
	}, "socket", "http")
}

func TestRejectingAFailedRunIsNoOverride(t *testing.T) {
	inModes(t, unmet, func(_ *testing.T, b *bench) {
		b.review("--mode", "reactions").wait(2, "written reason", "--mode socket")
		b.wantMessages(0)
		review := b.review()
		b.reject(b.open(1), "U0A")
		review.wait(1)
		b.wantSignOff("rejected", false, "U0A")
	}, "socket")
}

func TestAStoppedReviewTakesUpItsMessage(t *testing.T) {
	inModes(t, twoPeople, func(t *testing.T, b *bench) {
		review := b.review()
		m := b.open(1)
		b.approve(m, "U0A")
		b.Await("So far 1 of 2")
		b.review().wait(2, "another Preflight is running")
		testkit.Must(t, review.Process.Signal(os.Interrupt))
		review.wait(130)
		b.Await("Paused")

		review = b.review()
		b.open(1)
		review.kill()
		updates := b.Messages()[0].Updates

		review = b.review()
		testkit.Eventually(t, "the message is taken up", func() bool { return b.Messages()[0].Updates > updates })
		b.approve(m, "U0B")
		review.wait(0)
		b.wantSignOff("approved", false, "U0A", "U0B")
		b.wantMessages(1)
		if n := len(b.Replies(m)); n != 1 {
			t.Errorf("the report was uploaded %d times", n)
		}
	}, allModes...)
}

func TestAVoteOnOtherEvidenceChangesNothing(t *testing.T) {
	inModes(t, onePerson, func(t *testing.T, b *bench) {
		review := b.review()
		old := b.open(1)
		review.kill()
		b.changeEvidence()

		review = b.review()
		m := b.open(2)
		if b.approve(old, "U0A"); b.buttons {
			testkit.Contains(t, b.AwaitNotice("U0A"), "changed nothing")
		} else {
			b.AwaitRead(m)
		}
		b.reject(m, "U0B")
		review.wait(1)
		b.wantSignOff("rejected", false, "U0B")
	}, allModes...)
}

func TestEvidenceThatChangesMeanwhileIsNotSignedOff(t *testing.T) {
	inModes(t, onePerson, func(_ *testing.T, b *bench) {
		review := b.review()
		m := b.open(1)
		b.changeEvidence()
		b.approve(m, "U0A")
		review.wait(3, "changed during the review")
		b.wantNoSignOff()
	}, "reactions")
}

func TestSilenceExpiresAndMayBeAskedAgain(t *testing.T) {
	inModes(t, onePerson, func(_ *testing.T, b *bench) {
		b.review("--timeout", "5s").wait(3, "expired")
		b.wantSignOff("expired", false)
		review := b.review()
		b.approve(b.open(2), "U0A")
		review.wait(0)
		b.wantSignOff("approved", false, "U0A")
	}, "reactions")
}

func TestAReviewThatRanOutUnwatchedIsAskedAfresh(t *testing.T) {
	inModes(t, onePerson, func(t *testing.T, b *bench) {
		review := b.review("--timeout", "5s")
		b.open(1)
		lapse := time.After(5 * time.Second)
		review.kill()
		<-lapse
		review = b.review()
		b.approve(b.open(2), "U0A")
		review.wait(0)
		testkit.Contains(t, b.Messages()[0].Shown, "Closed")
	}, "reactions")
}

func TestNobodyVotesWithoutTheReport(t *testing.T) {
	inModes(t, onePerson, func(_ *testing.T, b *bench) {
		b.ReactOnPost(func(fake.Message) []fake.Reaction { return []fake.Reaction{fake.Approve("U0A")} })
		b.Break("files.getUploadURLExternal", fake.Fault{Status: 503})
		b.review().wait(3, "the report cannot be uploaded")
		b.wantNoSignOff()
		b.Heal("files.getUploadURLExternal")
		b.review().wait(0)
	}, "reactions")
}

func TestARunThatIsHeldOrTornIsLeftAsItIs(t *testing.T) {
	inModes(t, onePerson, func(t *testing.T, b *bench) {
		runner, err := (&record.Folder{Dir: b.dir}).Resume()
		testkit.Must(t, err)
		b.review().wait(2, "another Preflight is running")
		testkit.Must(t, runner.Close())

		testkit.Must(t, os.Remove(filepath.Join(b.dir, "parked.jsonl")))
		testkit.Must(t, os.WriteFile(filepath.Join(b.dir, "trials.jsonl"), []byte(b.read("trials.jsonl")+`{"torn`), 0o666))
		digest, review := b.digest(), b.review()
		b.approve(b.open(1), "U0A")
		review.wait(0, digest)
	}, "reactions")
}

func TestABadSetUpPostsNothing(t *testing.T) {
	inModes(t, onePerson, func(t *testing.T, b *bench) {
		b.review("--timeout", "0s").wait(2, "--timeout")
		b.review("--mode", "sockt").wait(2, "socket")
		b.review("--mode", "socket").wait(2, "SLACK_APP_TOKEN")
		b.GrantOnly("chat:write", "users:read", "reactions:read")
		b.review().wait(2, "files:write")
		b.preflight("slack", "check", b.suite).wait(1, "problem  the Slack app cannot attach a report")
		b.wantMessages(0)
		newBench(t, "reactions", "").review().wait(2, "approval_roles")
	}, "reactions")
}

func TestSlackCheckAndManifestCoverTheGate(t *testing.T) {
	inModes(t, onePerson+"\nquorum = 3", func(t *testing.T, b *bench) {
		b.preflight("slack", "check", b.suite).wait(1, "the gate: its quorum of 3 cannot be met, with 2", "a reaction carries no reason")
		b.preflight("slack", "manifest", b.suite).wait(0, "files:write")
		b = newBench(t, "socket", twoPeople)
		b.preflight("slack", "check", b.suite).wait(1, "the gate: its quorum of 2 can be met")
	}, "reactions")
}
