package approvals_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestSocketIsReplaced(t *testing.T) {
	t.Parallel()
	for name, upset := range map[string]func(*bench){
		"refresh": (*bench).Refresh,
		"cut":     (*bench).DropSockets,
		"storm":   func(b *bench) { b.Storm(4 * time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, socket)
			run := b.start(shop{policy: "quorum = 2"})
			b.approve(b.Await(), "U0A")
			m := b.Await("1 of 2")
			upset(b)
			b.approve(m, "U0B")
			b.wantVotes(wantTrials(t, run.Wait(0), record.Passed, 1), "approved", "U0A", "U0B")
			if dials := b.Dials(); dials < 2 || dials > 10 {
				t.Errorf("%d sockets were opened", dials)
			}
		})
	}
}

func TestLostSocketIsNotSilence(t *testing.T) {
	t.Parallel()
	b := newBench(t, socket)
	run := b.start(shop{policy: soon, scenario: refusedBy("expired")})
	b.Await()
	b.Storm(time.Hour)
	wantTrials(t, run.Wait(3), record.Blocked, 0)
}

func TestSecondListenerIsWarnedOf(t *testing.T) {
	t.Parallel()
	for others := range 2 {
		b := newBench(t, socket)
		b.block = "" // an app token makes sockets the default
		if others > 0 {
			b.AddListener()
		}
		run := b.start(shop{})
		b.approve(b.Await(), "U0A")
		output := run.Wait(0).Stdout + run.Stderr
		if warned := strings.Contains(output, "reactions"); warned != (others > 0) {
			t.Errorf("with %d other listeners: %s", others, output)
		}
	}
}

func TestOnlySlacksOwnRequestsAreTaken(t *testing.T) {
	t.Parallel()
	b := newBench(t, signed)
	run := b.start(shop{policy: "quorum = 2", role: `slack_users = ["U0A", "U0B", "U0MAIL"]`})
	m := b.Await()
	now := time.Now()
	genuine := fake.Sign(b.NewClick(m, "U0A", "Approve").Payload, fake.SigningSecret, now)
	if status, _, err := b.Send(genuine); status != http.StatusOK {
		t.Fatalf("a genuine request got %d, %v", status, err)
	}
	b.Await("1 of 2")

	// Any vote of U0B's that got through would complete the quorum.
	payload := b.NewClick(m, "U0B", "Approve").Payload
	valid, stale := fake.Sign(payload, fake.SigningSecret, now), fake.Sign(payload, fake.SigningSecret, now.Add(-6*time.Minute))
	for name, request := range map[string]fake.Request{
		"unsigned":             {Body: valid.Body},
		"wrong secret":         fake.Sign(payload, "another secret", now),
		"empty secret":         fake.Sign(payload, "", now),
		"altered":              {Body: valid.Body, Timestamp: genuine.Timestamp, Signature: genuine.Signature},
		"stale":                stale,
		"redated":              {Body: stale.Body, Timestamp: valid.Timestamp, Signature: stale.Signature},
		"future":               fake.Sign(payload, fake.SigningSecret, now.Add(10*time.Minute)),
		"replayed":             genuine,
		"replayed in capitals": {Body: genuine.Body, Timestamp: genuine.Timestamp, Signature: "v0=" + strings.ToUpper(genuine.Signature[3:])},
	} {
		if status, _, err := b.Send(request); status < 400 || status > 499 {
			t.Errorf("%s: got %d, %v", name, status, err)
		}
	}
	b.approve(m, "U0MAIL")
	b.wantVotes(wantTrials(t, run.Wait(0), record.Passed, 1), "approved", "U0A", "U0MAIL")
}

func TestSocketModeOffIsRefused(t *testing.T) {
	t.Parallel()
	b := newReviewBench(t, socket, onePerson)
	env := b.Env()
	b.DisableSocketMode()
	testkit.Spawn(t, "", env, "preflight", "review", b.dir).Wait(2, "has Socket Mode off")
	testkit.Contains(t, testkit.Start(t, shop{}.write(t), env).Wait(2).Stderr, "has Socket Mode off")
	wantMessages(t, b.Server, 0)
}

func TestSocketModeSwitchedOffIsNotSilence(t *testing.T) {
	t.Parallel()
	b := newBench(t, socket)
	run := b.start(shop{policy: soon, scenario: refusedBy("expired")})
	b.Await()
	b.DisableSocketMode()
	wantTrials(t, run.Wait(3), record.Blocked, 0)
}

func TestSSLCheckIsAnsweredAndCastsNoVote(t *testing.T) {
	t.Parallel()
	b := newBench(t, signed)
	run := b.start(shop{})
	m := b.Await()
	check, withVote := fake.SSLCheck(), fake.SSLCheck()
	withVote.Body += "&" + fake.Sign(b.NewClick(m, "U0B", "Approve").Payload, "", time.Now()).Body
	for _, request := range []fake.Request{check, check, withVote} {
		if status, answer, err := b.Send(request); status != http.StatusOK || len(answer) > 0 {
			t.Errorf("got %d, %q, %v", status, answer, err)
		}
	}
	b.approve(m, "U0A")
	b.wantVotes(wantTrials(t, run.Wait(0), record.Passed, 1), "approved", "U0A")
	if strings.Contains(run.Stderr, "forged") {
		t.Errorf("it was warned of: %s", run.Stderr)
	}
}
