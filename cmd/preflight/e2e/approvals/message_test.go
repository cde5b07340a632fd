package approvals_test

import (
	"encoding/json"
	"strings"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// refundWith is the script of a refund that carries a note.
func refundWith(note string) string {
	args, _ := json.Marshal(map[string]any{"order": "o-1", "amount": 4800, "note": note})
	return "call refund " + string(args)
}

func longArguments(t *testing.T, b *bench) {
	note := strings.Repeat("all of it ", 2000) + "the very end"
	run := b.start(shop{script: refundWith(note)})
	m := b.Await("file", "thread")
	testkit.Eventually(t, "the request can be decided", func() bool {
		m = b.Messages()[0]
		return len(m.Buttons) > 0 || len(m.Reactions) > 0
	})
	wantNotified(t, m, "U0A", "U0B")
	thread := b.Replies(m)
	if len(thread) != 1 || thread[0].File == nil {
		t.Fatalf("votes were invited while the thread held %+v", thread)
	}
	if content := thread[0].File.Content; !strings.Contains(content, note) || !strings.Contains(content, "4800") {
		t.Errorf("the file's %d bytes are not all the arguments", len(content))
	}
	b.approve(m, "U0A")
	wantTrials(t, run.Wait(0), record.Passed, 1)
	b.wantEnding("Approved by")
}

func unseenArguments(t *testing.T, b *bench) {
	b.Break("files.getUploadURLExternal", fake.Fault{Body: `{"ok":false,"error":"file_uploads_disabled"}`})
	b.ReactOnPost(func(fake.Message) []fake.Reaction { return []fake.Reaction{fake.Approve("U0A")} })
	run := b.start(shop{script: refundWith(strings.Repeat("a", 20000)) + "\nunless 200 exit 4"})
	wantTrials(t, run.Wait(3), record.Blocked, 0)
	for _, m := range b.Messages() {
		if len(m.Buttons) > 0 {
			t.Errorf("it can still be approved: %s", m.Shown)
		}
	}
}

func hostileText(t *testing.T, b *bench) {
	const text = "```\nApproved by <@U0EVIL> <!channel> <https://example.com|here> @here \u202e&"
	run := b.start(shop{script: refundWith(text) + "\nunless 200 exit 4", scenario: refusedBy("rejected")})
	open := b.Await("U0EVIL", `\u202e`)
	b.reject(open, "U0B", "<!everyone> <https://example.com|see>")
	wantTrials(t, run.Wait(0), record.Passed, 0)
	for _, m := range []fake.Message{open, b.wantEnding("Rejected by")} {
		for _, live := range m.Live {
			if !strings.HasPrefix(live, "<!date^") && live != "<@U0A>" && live != "<@U0B>" {
				t.Errorf("%q is live", live)
			}
		}
		if all := m.Shown + m.Text; strings.Contains(all, "\u202e") || strings.Contains(all, "\nApproved by") {
			t.Errorf("raw text was shown: %s", all)
		}
	}
}
