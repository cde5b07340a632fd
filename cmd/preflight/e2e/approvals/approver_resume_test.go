package approvals_test

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/preflight/preflight/approvals"
	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
)

// A journal keeps its lines in memory, so that a test can choose where a run died.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) Append(entry any) error {
	line, err := json.Marshal(entry)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, string(line))
	return err
}

func (*journal) Sync() error { return nil }

func (j *journal) past() iter.Seq2[*approvals.Entry, error] {
	return func(yield func(*approvals.Entry, error) bool) {
		for _, line := range slices.Clone(j.lines) {
			var entry approvals.Entry
			if !yield(&entry, json.Unmarshal([]byte(line), &entry)) {
				return
			}
		}
	}
}

// dieAfter stops the run, and forgets what it wrote after the first line that holds the text.
func (b *approverBench) dieAfter(text string) {
	b.t.Helper()
	b.broker.Pause()
	b.approver.Close()
	last := slices.IndexFunc(b.journal.lines, func(line string) bool { return strings.Contains(line, text) })
	if last < 0 {
		b.t.Fatalf("no line holds %s: %q", text, b.journal.lines)
	}
	b.broker, b.journal = nil, &journal{lines: b.journal.lines[:last+1]}
}

func TestResumeAdoptsTheMessage(t *testing.T) {
	t.Parallel()
	for _, lastSaved := range []string{`"sent"`, `"ts"`} {
		b := newButtonBench(t)
		b.ask()
		b.Await()
		b.dieAfter(lastSaved)
		if m := b.Await("Paused"); len(m.Buttons) > 0 {
			t.Errorf("a paused request has buttons: %+v", m.Buttons)
		}
		ticket := b.ask()
		b.Click(b.Await("Approval needed"), "U0A", "Approve")
		b.want(ticket, approvals.Approved, "")
		wantMessages(t, b.Server, 1)
	}
}

func TestResumePostsWhatNeverArrived(t *testing.T) {
	t.Parallel()
	b := newApproverBench(t)
	b.ask()
	m := b.Await()
	b.dieAfter(`"sent"`)
	b.Delete(m)
	b.ask()
	b.Await("Approval needed")
	wantMessages(t, b.Server, 1)
}

func TestResumeWithoutHistoryLearnsTheMessageFromAClick(t *testing.T) {
	t.Parallel()
	b := newButtonBench(t)
	b.ask()
	m := b.Await()
	b.dieAfter(`"sent"`)
	b.Revoke("channels:history")
	b.ask()
	b.Click(m, "U0A", "Approve")
	b.Await("Approved by")
	wantMessages(t, b.Server, 1)
}

func TestResumeKeepsTheVoteAndShowsTheDecision(t *testing.T) {
	t.Parallel()
	for _, lastSaved := range []string{`"clicks"`, `"vote"`} {
		b := newButtonBench(t)
		b.Break("chat.update", fake.Fault{Body: `{"ok":false,"error":"cant_update_message"}`})
		ticket := b.ask()
		b.Click(b.Await(), "U0A", "Approve")
		b.want(ticket, approvals.Approved, "")
		b.dieAfter(lastSaved)
		b.Heal("chat.update")
		b.start()
		b.Await("Approved by <@U0A>")
		wantMessages(t, b.Server, 1)
	}
}

func TestEarlierRunsClickChangesNothing(t *testing.T) {
	t.Parallel()
	b := newButtonBench(t)
	b.ask()
	old := b.Await()
	b.dieAfter(`"ts"`)
	b.journal, b.runID = &journal{}, "run-2"
	ticket := b.ask()
	b.Await("run-2")
	b.Click(old, "U0A", "Approve")
	b.wantNotice("U0A", "earlier run")
	b.want(ticket, approvals.Pending, "")
}
