package review

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/attest"
	"github.com/preflight/preflight/reports/signoff"
	"github.com/preflight/preflight/spec"
)

// collectSigned adds the votes from other copies of the run, and then the key's own. It saves all or none.
func (r Review) collectSigned(folder *record.Folder, run signoff.Run, earlier []record.Vote) error {
	votes := earlier
	for _, path := range r.Merge {
		others, err := readSignedVotes(path, run)
		if err != nil {
			return err
		}
		for _, vote := range others {
			votes = signoff.Add(votes, vote)
		}
	}
	if r.Key != "" {
		vote, err := r.castVote(run, votes)
		if err != nil {
			return err
		}
		votes = signoff.Add(votes, vote)
	}
	signOff := run.Count(votes)
	if !slices.Equal(votes, earlier) {
		if err := r.save(folder, signOff); err != nil {
			return err
		}
	}
	return announce(r.Streams.Out, run, signOff)
}

// castVote returns the key's vote, which is the one among votes if that says the same.
func (r Review) castVote(run signoff.Run, votes []record.Vote) (none record.Vote, err error) {
	key, err := attest.ReadPrivateKey(r.Key)
	if err != nil {
		return none, err
	}
	holders := run.Holders()
	i := slices.IndexFunc(holders, func(h signoff.Holder) bool { return h.Key.Equal(key.Public()) })
	if i < 0 {
		return none, fmt.Errorf("no role of this run's gate lists the key in %s, so no vote was recorded; the gate has %s. "+
			"To let it vote, add public_keys = { NAME = %q } to one of the gate's roles, and run the suite again",
			r.Key, describeKeys(holders), spec.EncodePublicKey(key.Public().(ed25519.PublicKey)))
	}
	if !r.Reject && run.Verdict != record.Passed && !approvals.IsReason(r.Reason) {
		return none, fmt.Errorf("the run's verdict is %s, so accepting it is an override; say why with --reason, or give --reject", run.Verdict)
	}
	vote := record.Vote{Voter: holders[i].ID, Name: holders[i].Name, Approve: !r.Reject, Reason: r.Reason, At: time.Now().UTC()}
	if j := slices.IndexFunc(votes, func(v record.Vote) bool { return v.Voter == vote.Voter }); j >= 0 {
		switch last := votes[j]; {
		case last.Approve == vote.Approve && !r.Replace:
			fmt.Fprintln(r.Streams.Err, "This key has voted already, and counts once. To change its reason, add --replace.")
			return last, nil
		case !last.Approve && !r.Replace:
			return none, errors.New("this key has rejected the run; to withdraw that and approve, add --replace")
		case !vote.At.After(last.At): // cast on a machine whose clock is ahead
			vote.At = last.At.Add(time.Nanosecond)
		}
	}
	fmt.Fprintf(r.Streams.Err, "Voting as %q on a run whose verdict is %s.\n", vote.Name, run.Verdict)
	return run.Sign(vote, key), nil
}

func describeKeys(holders []signoff.Holder) string {
	var names []string
	for _, holder := range holders {
		names = append(names, fmt.Sprintf("%q", holder.Name))
	}
	if len(names) == 0 {
		return "no keys"
	}
	return console.Count(len(names), "key") + ", of " + strings.Join(names, ", ")
}

// readSignedVotes reads the sign-off of another copy of the run, given the file or the copy's folder.
func readSignedVotes(path string, run signoff.Run) ([]record.Vote, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, record.SignOffFile)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--merge: %w", err)
	}
	var other record.SignOff
	if json.Unmarshal(data, &other) != nil || !slices.ContainsFunc(other.Votes, record.Vote.Signed) {
		return nil, fmt.Errorf("--merge: %s holds no signed vote; give the %s that preflight review --key wrote", path, record.SignOffFile)
	}
	if err := run.Check(&other); err != nil {
		return nil, fmt.Errorf("--merge: %s does not count: %w; have its voters vote on an exact copy of this run", path, err)
	}
	if slices.ContainsFunc(other.Votes, func(v record.Vote) bool { return !v.Signed() && !v.Approve }) {
		return nil, fmt.Errorf("--merge: %s holds a rejection from Slack, which cannot be carried over; merge into that copy instead", path)
	}
	return signedOnly(other.Votes), nil
}

func signedOnly(votes []record.Vote) []record.Vote {
	return slices.DeleteFunc(slices.Clone(votes), func(v record.Vote) bool { return !v.Signed() })
}
