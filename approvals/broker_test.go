package approvals

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/preflight/preflight/spec"
)

type approverFunc func(context.Context, *Ticket) error

func (approverFunc) Name() string                               { return "test" }
func (f approverFunc) Ask(ctx context.Context, t *Ticket) error { return f(ctx, t) }

var silent approverFunc = func(ctx context.Context, t *Ticket) error {
	select {
	case <-t.Done():
	case <-ctx.Done():
	}
	return nil
}

func request(id string, quorum int) Request {
	return Request{ID: id, Tool: "refund", Policy: &spec.Policy{Name: "large", Quorum: quorum, Timeout: time.Minute}}
}

func wantResult(t *testing.T, ticket *Ticket, result Result, reason string) {
	t.Helper()
	<-ticket.Done()
	if d := ticket.Decision(); d.Result != result || !strings.Contains(d.Reason, reason) {
		t.Errorf("got %s %q, want %s %q", d.Result, d.Reason, result, reason)
	}
}

func TestVotes(t *testing.T) {
	for _, c := range []struct {
		quorum   int
		votes    string // +voter approves, -voter rejects
		want     Result
		deciders string
	}{
		{1, "+a", Approved, "a"},
		{1, "-a", Rejected, "a"},
		{1, "+a -b", Approved, "a"},
		{1, "-a +b", Rejected, "a"},
		{2, "+a", Pending, ""},
		{2, "+a +a", Pending, ""},
		{2, "+a +b +c", Approved, "ab"},
		{2, "+a -b", Rejected, "b"},
		{2, "+a -a", Rejected, "a"},
	} {
		broker := NewBroker(silent, TrustScripts)
		ticket := broker.Ask(request("1", c.quorum))
		for vote := range strings.FieldsSeq(c.votes) {
			ticket.Cast(Vote{Voter: vote[1:], Approve: vote[0] == '+'})
		}
		d, deciders := ticket.Decision(), ""
		for _, vote := range d.Deciders() {
			deciders += vote.Voter
		}
		if d.Result != c.want || deciders != c.deciders {
			t.Errorf("%q with quorum %d: %s by %q, want %s by %q", c.votes, c.quorum, d.Result, deciders, c.want, c.deciders)
		}
		broker.Close()
	}
}

func TestConcurrentVotesStopAtTheQuorum(t *testing.T) {
	broker := NewBroker(silent, TrustScripts)
	defer broker.Close()
	ticket := broker.Ask(request("1", 3))
	var counted atomic.Int32
	var voters sync.WaitGroup
	for i := range 40 {
		voters.Go(func() {
			if ticket.Cast(Vote{Voter: fmt.Sprint(i % 5), Approve: true}) {
				counted.Add(1)
			}
		})
	}
	voters.Wait()
	if d := ticket.Decision(); d.Result != Approved || len(d.Votes) != 3 || counted.Load() != 3 {
		t.Errorf("%d counted: %+v", counted.Load(), d)
	}
}

func TestExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broker := NewBroker(silent, TrustScripts)
		defer broker.Close()
		quiet, deaf, recovered := broker.Ask(request("1", 1)), broker.Ask(request("2", 1)), broker.Ask(request("3", 1))
		deaf.SetTrouble(errors.New("an outage"))
		recovered.SetTrouble(errors.New("an outage"))
		recovered.SetTrouble(nil)
		time.Sleep(time.Minute)
		if quiet.Cast(Vote{Voter: "a", Approve: true}) {
			t.Error("a vote counted at the expiry")
		}
		wantResult(t, quiet, Expired, "1m0s")
		wantResult(t, deaf, Unavailable, "an outage")
		wantResult(t, recovered, Expired, "")
	})
}

func TestOneIDIsAskedOnce(t *testing.T) {
	var asked atomic.Int32
	broker := NewBroker(approverFunc(func(context.Context, *Ticket) error { asked.Add(1); return nil }), TrustScripts)
	first, again, other := broker.Ask(request("1", 1)), broker.Ask(request("1", 1)), broker.Ask(request("2", 1))
	broker.Close()
	if first != again || first == other || asked.Load() != 2 {
		t.Errorf("asked %d times", asked.Load())
	}
}

func TestUnavailable(t *testing.T) {
	wantResult(t, NewBroker(nil, TrustScripts).Ask(request("1", 1)), Unavailable, "nobody to ask")

	broken := NewBroker(approverFunc(func(context.Context, *Ticket) error { return errors.New("no route") }), TrustScripts)
	wantResult(t, broken.Ask(request("1", 1)), Unavailable, "no route")

	broker := NewBroker(silent, TrustScripts)
	ticket := broker.Ask(request("1", 1))
	broker.Close()
	wantResult(t, ticket, Unavailable, "the run ended")
}

func TestScripted(t *testing.T) {
	for _, mode := range []Mode{TrustScripts, ConfirmApprovals} {
		broker := NewBroker(nil, mode)
		if _, stands := broker.Scripted(nil); stands {
			t.Error("a missing script stands")
		}
		for script, want := range map[*spec.Approval]Result{
			{Decision: "approved"}: Approved, {Decision: "rejected"}: Rejected, {Decision: "expired"}: Expired,
		} {
			d, stands := broker.Scripted(script)
			if stands != (mode == TrustScripts || want != Approved) || (stands && (d.Result != want || d.Via != Script)) {
				t.Errorf("mode %d, %s: %+v, %v", mode, want, d, stands)
			}
		}
	}
}
