package approvals_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestKeysAndSlackNeverAddUpAndEitherMayReject(t *testing.T) {
	key := filepath.Join(t.TempDir(), "ann")
	public, err := testkit.WriteKeyPair(key)
	testkit.Must(t, err)
	// The bench closes the last block.
	gate := fmt.Sprintf("approval_roles = [\"release\", \"keyed\"]\nquorum = 2\n}\napprover_role \"keyed\" {\npublic_keys = { ann = %q }", public)
	inModes(t, gate, func(t *testing.T, b *reviewBench) {
		b.review("--key", key+".pem").Wait(3, "1 of 2")
		review := b.review()
		m := b.open(1)
		b.approve(m, "U0A")
		b.Await("So far 1 of 2")
		b.approve(m, "U0B")
		review.Wait(0, "Signed off.", "ann (", "U0A", "U0B")

		b.review("--key", key+".pem", "--reject", "--reason", "Too slow.").Wait(1, "Rejected.")
		b.review("--replace").Wait(1, "Only that key")
		wantMessages(t, b.Server, 1)
	}, "reactions")
}
