package attest

import (
	"crypto/ed25519"
	"strings"
	"testing"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

func TestVerifyCountsTheVotesThoughTheSignerDidNot(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	gate := &record.Gate{Quorum: 2, Roles: []record.Role{{Name: "release", SlackUsers: []string{"U0A", "U0B"}}}}
	writer, err := record.Create(t.TempDir(), record.Manifest{Format: 1, RunID: "run", Gate: gate})
	if err != nil {
		t.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	a, b := record.Vote{Voter: "U0A", Approve: true}, record.Vote{Voter: "U0B", Approve: true}
	forged := record.Vote{Voter: "SHA256:x", Approve: true, Signature: "AAAA"}
	for want, votes := range map[string][]record.Vote{"": {a, b}, "quorum of 2": {a, a}, "no role of the gate lists": {a, b, forged}} {
		_, err := Sign(t.Context(), writer.Folder, private, nil, func(f *record.Folder) (*reports.Summary, error) {
			_, digest, err := f.Evidence()
			return &reports.Summary{Digest: digest, Verdict: record.Passed, SignOff: &record.SignOff{Digest: digest, Decision: "approved", Votes: votes}}, err
		})
		if err != nil {
			t.Fatal(err)
		}
		_, err = Verify(t.Context(), writer.Dir, public, nil, Requirements{})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
