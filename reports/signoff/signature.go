package signoff

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// payloadType is signed with each vote, so that no vote can stand for an attestation, nor the reverse.
const payloadType = "application/vnd.preflight.vote.v1+json"

// A Holder is someone whose key a role of the gate lists.
type Holder struct {
	Name string
	ID   string // the key's fingerprint, which its votes have as their voter
	Key  ed25519.PublicKey
}

// Holders returns who may vote by key. A key that is listed twice is there once, under its first name.
func (r Run) Holders() (holders []Holder) {
	seen := map[string]bool{}
	for _, role := range r.roles() {
		for _, name := range slices.Sorted(maps.Keys(role.PublicKeys)) {
			key, err := spec.ParsePublicKey(role.PublicKeys[name])
			if err != nil {
				continue // only an edited manifest has such a key
			}
			if id, _ := dsse.SHA256KeyID(key); !seen[id] {
				seen[id], holders = true, append(holders, Holder{name, id, key})
			}
		}
	}
	return holders
}

// Sign returns the vote with its signature, which holds for this run alone.
func (r Run) Sign(vote record.Vote, key ed25519.PrivateKey) record.Vote {
	vote.Reason = strings.ToValidUTF8(vote.Reason, "\uFFFD") // as it will be read back
	vote.Signature = base64.StdEncoding.EncodeToString(ed25519.Sign(key, r.message(vote)))
	return vote
}

func (r Run) message(vote record.Vote) []byte {
	payload, _ := json.Marshal(map[string]any{ // texts and a bool always encode
		"digest": r.Digest, "verdict": r.Verdict,
		"voter": vote.Voter, "name": vote.Name, "approve": vote.Approve, "reason": vote.Reason, "at": vote.At.UTC().Format(time.RFC3339Nano),
	})
	return dsse.PAE(payloadType, payload)
}

func (r Run) checkSignature(vote record.Vote) error {
	holders := r.Holders()
	i := slices.IndexFunc(holders, func(h Holder) bool { return h.ID == vote.Voter && h.Name == vote.Name })
	if i < 0 {
		return errors.New("names a key that no role of the gate lists under that name")
	}
	signature, err := base64.StdEncoding.DecodeString(vote.Signature)
	if err != nil || !ed25519.Verify(holders[i].Key, r.message(vote), signature) {
		return errors.New("has a signature that does not match: it was edited, or cast for another run or verdict")
	}
	return nil
}
