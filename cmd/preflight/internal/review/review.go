// Package review collects the sign-off of a run, in Slack or by signed votes.
package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/signoff"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// A Review records the decision of the gate's roles. Without Key or Merge, it asks them in Slack.
type Review struct {
	Streams console.Streams
	Name    string // the run's folder or id
	Timeout time.Duration
	Mode    string // in place of the suite's Slack mode
	Replace bool   // ask again about a run that has a decision, or replace the key's vote

	Key    string // the file of the private key that votes
	Reject bool
	Reason string
	Merge  []string // the sign-offs of other copies of the run
}

func (r Review) checkOptions() error {
	switch modes := []string{"socket", "http", "reactions"}; {
	case r.Mode != "" && !slices.Contains(modes, r.Mode):
		return fmt.Errorf("--mode cannot be %q. %s", r.Mode, spec.Suggest(r.Mode, modes))
	case r.Timeout <= 0:
		return fmt.Errorf("--timeout cannot be %s; give a time to wait, such as 4h", r.Timeout)
	case r.Key == "" && (r.Reject || r.Reason != ""):
		return errors.New("--reject and --reason are part of a signed vote; name your private key with --key")
	case r.Reject && !approvals.IsReason(r.Reason):
		return errors.New("say why you reject the run, with --reason")
	}
	return nil
}

// Run returns nil only if the run is signed off.
func (r Review) Run(ctx context.Context) error {
	if err := r.checkOptions(); err != nil {
		return err
	}
	folder, err := runs.Open(r.Name)
	if err != nil {
		return err
	}
	gate := folder.Manifest.Gate
	if gate == nil || len(gate.Roles) == 0 {
		return fmt.Errorf(`the run in %s names nobody to sign it off; add gate { approval_roles = ["ROLE"] } to the suite, and run it again`, folder.Dir)
	}
	lock, err := folder.Lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	summary, err := runs.WriteReports(folder)
	if err != nil {
		return err
	}
	if err := summary.SignOffError(folder); err != nil {
		return err
	}
	run := signoff.Run{Digest: summary.Digest, Verdict: summary.Verdict, Gate: gate}
	var votes []record.Vote
	if summary.SignOff != nil {
		votes = summary.SignOff.Votes
	}
	if r.Key != "" || len(r.Merge) > 0 {
		return r.collectSigned(folder, run, votes)
	}
	suite, err := r.gateSuite(folder)
	if err != nil && len(run.Holders()) > 0 {
		fmt.Fprintln(r.Streams.Err, "This run cannot be reviewed in Slack, so nobody was asked. To vote, add --key KEY.pem.")
		return announce(r.Streams.Out, run, run.Count(votes))
	} else if err != nil {
		return err
	}
	return r.collectInSlack(ctx, folder, suite, run, summary, signedOnly(votes))
}

// collectInSlack replaces any earlier votes from Slack, and keeps the signed ones.
func (r Review) collectInSlack(ctx context.Context, folder *record.Folder, suite *spec.Suite, run signoff.Run, summary *reports.Summary, signed []record.Vote) error {
	if run.Count(signed).Decision == signoff.Rejected {
		fmt.Fprintln(r.Streams.Err, "A key has rejected this run, so nobody was asked. Only that key can withdraw it, with --key and --replace.")
		return announce(r.Streams.Out, run, summary.SignOff)
	}
	alreadyDecided := summary.SignOff != nil && slices.Contains([]string{signoff.Approved, signoff.Rejected}, summary.SignOff.Decision)
	if alreadyDecided && !r.Replace {
		fmt.Fprintln(r.Streams.Err, "This run has been reviewed already, so nobody was asked. To ask again, add --replace.")
		return announce(r.Streams.Out, run, summary.SignOff)
	}
	return r.ask(ctx, folder, suite, reviewRequest(summary, suite.Policies[0]), func(decision approvals.Decision) error {
		if alreadyDecided && decision.Result == approvals.Expired {
			return exit.With(exit.Unjudged, fmt.Errorf("%s, so the earlier decision stands", decision.Reason))
		}
		votes := slices.Clone(signed)
		for _, v := range decision.Votes {
			votes = append(votes, record.Vote{Voter: v.Voter, Name: v.Name, Approve: v.Approve, Reason: v.Reason, At: v.At})
		}
		signOff := run.Count(votes)
		if signOff.At = decision.At; signOff.Decision == signoff.Pending {
			signOff.Decision = signoff.Expired
		}
		if err := r.save(folder, signOff); err != nil {
			return err
		}
		return announce(r.Streams.Out, run, signOff)
	})
}

// save writes the sign-off, and the reports that show it.
func (r Review) save(folder *record.Folder, signOff *record.SignOff) error {
	if _, digest, err := folder.Evidence(); err != nil {
		return err
	} else if digest != signOff.Digest {
		return exit.With(exit.Unjudged, fmt.Errorf("the evidence in %s changed during the review, so no decision is recorded; review the run again", folder.Dir))
	}
	err := folder.WriteFile(record.SignOffFile, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(signOff)
	})
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(folder.Dir, record.AttestationFile)); err == nil {
		r.Streams.Warn("the run was signed before this sign-off, and verifies only once you run preflight sign again")
	}
	_, err = runs.WriteReports(folder)
	return err
}

// announce prints the decision, and returns the error that sets the exit code.
func announce(out io.Writer, run signoff.Run, signOff *record.SignOff) (exitErr error) {
	headline := "Signed off."
	switch {
	case signOff.Decision == signoff.Rejected:
		headline, exitErr = "Rejected.", exit.With(exit.Failed, nil)
	case signOff.Decision == signoff.Pending:
		headline = fmt.Sprintf("Not signed off yet: %d of %s needed.", signoff.Approvers(signOff.Votes, true), console.Count(run.Gate.Quorum, "signed approval"))
		exitErr = exit.With(exit.Unjudged, nil)
	case signOff.Decision != signoff.Approved:
		headline, exitErr = "Not signed off: the review expired.", exit.With(exit.Unjudged, nil)
	case signOff.Override:
		headline = "Signed off as an override: the run has not passed."
	}
	fmt.Fprintln(out, headline)
	for _, vote := range signOff.Votes {
		line := strings.TrimSpace(vote.Name+" ("+vote.Voter+") ") + map[bool]string{true: " approved", false: " rejected"}[vote.Approve]
		if vote.Reason != "" {
			line += ": " + strings.Join(strings.Fields(vote.Reason), " ")
		}
		fmt.Fprintln(out, " ", terminal.Clean(line))
	}
	fmt.Fprintln(out, "Evidence:", signOff.Digest)
	return exitErr
}
