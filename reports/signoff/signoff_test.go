package signoff

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

func keyOf(name string) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{name[0]}, ed25519.SeedSize))
}

func mixedRun() Run {
	role := record.Role{SlackUsers: []string{"U0A", "U0B"}, PublicKeys: map[string]string{}}
	for _, name := range []string{"ann", "bo"} {
		role.PublicKeys[name] = spec.EncodePublicKey(keyOf(name).Public().(ed25519.PublicKey))
	}
	return Run{Digest: "sha256:1", Verdict: record.Failed, Gate: &record.Gate{Quorum: 2, Roles: []record.Role{role}}}
}

func approval(r Run, holder int) record.Vote {
	h := r.Holders()[holder]
	return r.Sign(record.Vote{Voter: h.ID, Name: h.Name, Approve: true, Reason: "Known \xff<", At: time.Unix(1, 5)}, keyOf(h.Name))
}

func TestEveryEditOfASignOffIsFound(t *testing.T) {
	r := mixedRun()
	saved, err := json.Marshal(r.Count([]record.Vote{approval(r, 0), approval(r, 1)}))
	if err != nil {
		t.Fatal(err)
	}
	inSlack := record.Vote{Voter: "U0A", Approve: true, Reason: "Known."}
	for name, c := range map[string]struct {
		edit func(*record.SignOff, *Run)
		want string
	}{
		"none":              {func(*record.SignOff, *Run) {}, ""},
		"a vote dropped":    {func(s *record.SignOff, _ *Run) { s.Votes = s.Votes[:1] }, "come to"},
		"a vote doubled":    {func(s *record.SignOff, _ *Run) { s.Votes[1] = s.Votes[0] }, "come to"},
		"a key and Slack":   {func(s *record.SignOff, _ *Run) { s.Votes[1] = inSlack }, "come to"},
		"the override":      {func(s *record.SignOff, _ *Run) { s.Override = false }, "override"},
		"the reason":        {func(s *record.SignOff, _ *Run) { s.Votes[0].Reason = "Other." }, "does not match"},
		"no reason":         {func(s *record.SignOff, _ *Run) { s.Votes[0].Reason = "" }, "no reason"},
		"the time":          {func(s *record.SignOff, _ *Run) { s.Votes[0].At = time.Unix(2, 0) }, "does not match"},
		"the choice":        {func(s *record.SignOff, _ *Run) { s.Votes[0].Approve = false }, "does not match"},
		"the name":          {func(s *record.SignOff, _ *Run) { s.Votes[0].Name = "bo" }, "no role"},
		"no signature":      {func(s *record.SignOff, _ *Run) { s.Votes[0].Signature = "" }, "not signed"},
		"an unlisted key":   {func(s *record.SignOff, r *Run) { s.Votes[0] = r.Sign(s.Votes[0], keyOf("cy")) }, "does not match"},
		"another run":       {func(s *record.SignOff, r *Run) { s.Digest, r.Digest = "sha256:2", "sha256:2" }, "does not match"},
		"another verdict":   {func(_ *record.SignOff, r *Run) { r.Verdict = record.Blocked }, "does not match"},
		"a run and no gate": {func(_ *record.SignOff, r *Run) { r.Gate = nil }, "no role"},
	} {
		var s record.SignOff
		if err := json.Unmarshal(saved, &s); err != nil {
			t.Fatal(err)
		}
		run := mixedRun()
		c.edit(&s, &run)
		if err := run.Check(&s); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestAKeysLatestVoteStandsInAnyOrder(t *testing.T) {
	yes := approval(mixedRun(), 0)
	for lead, wantApproval := range map[time.Duration]bool{-1: true, 0: false, 1: false} {
		no := yes
		no.Approve, no.At = false, yes.At.Add(lead)
		for _, votes := range [][]record.Vote{Add(Add(nil, yes), no), Add(Add(nil, no), yes)} {
			if len(votes) != 1 || votes[0].Approve != wantApproval {
				t.Errorf("with the rejection %v later, the votes are %+v", lead, votes)
			}
		}
	}
}
