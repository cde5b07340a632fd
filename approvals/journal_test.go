package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/preflight/preflight/spec"
)

// A disk keeps only what was synced, as after a power cut.
type disk struct {
	mu              sync.Mutex
	written, synced [][]byte
	full            bool
}

func (d *disk) Append(entry any) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.full {
		return errors.New("no space left")
	}
	line, err := json.Marshal(entry)
	d.written = append(d.written, line)
	return err
}

func (d *disk) Sync() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.synced = d.written
	return nil
}

func (d *disk) fill() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.full = true
}

// open gives a broker that resumes from what the disk holds now, and the copy that it writes to.
func (d *disk) open(t *testing.T, approver Approver) (*Broker, *disk) {
	d.mu.Lock()
	lines := slices.Clip(slices.Clone(d.synced))
	d.mu.Unlock()
	broker, next := NewBroker(approver, TrustScripts), &disk{written: lines, synced: lines}
	t.Cleanup(broker.Close)
	past := func(yield func(*Entry, error) bool) {
		for _, line := range lines {
			entry := new(Entry)
			yield(entry, json.Unmarshal(line, entry))
		}
	}
	if err := broker.Keep(next, past, &spec.Suite{Policies: []*spec.Policy{request("", 2).Policy}}); err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
	return broker, next
}

func TestAResumedDeskGoesOnWhereItStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		posts, adopted := 0, 0
		poster := approverFunc(func(ctx context.Context, ticket *Ticket) error {
			if ticket.Receipt(new(string)) {
				adopted++
			} else if posts++; ticket.SaveReceipt("message") != nil {
				t.Error("the receipt was not saved")
			}
			return silent(ctx, ticket)
		})
		broker, first := new(disk).open(t, poster)
		broker.Ask(request("1", 2)).Cast(Vote{Voter: "a", Approve: true})
		synctest.Wait()

		broker, second := first.open(t, poster)
		ticket := broker.Ask(request("1", 2))
		if ticket.Cast(Vote{Voter: "a", Approve: true}) || !ticket.Cast(Vote{Voter: "b", Approve: true}) {
			t.Error("the earlier vote was lost")
		}
		synctest.Wait()
		broker, _ = second.open(t, poster)
		wantResult(t, broker.Ask(request("1", 2)), Approved, "")
		if posts != 1 || adopted != 1 {
			t.Errorf("%d posts, taken up %d times", posts, adopted)
		}

		// Time that ran out with nobody listening is not the approvers' silence.
		first.fill()
		time.Sleep(time.Hour)
		broker, _ = first.open(t, poster)
		wantResult(t, broker.Ask(request("1", 2)), Unavailable, "not running")
	})
}

func TestAVoteThatCannotBeSavedDoesNotApprove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broker, journal := new(disk).open(t, silent)
		ticket := broker.Ask(request("1", 1))
		journal.fill()
		ticket.Cast(Vote{Voter: "a", Approve: true})
		wantResult(t, ticket, Unavailable, "no space left")
	})
}
