// Package review collects the sign-off of a run in Slack.
package review

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// A Review posts a run to Slack, and records the decision of the gate's roles.
type Review struct {
	Streams console.Streams
	Name    string // the run's folder or id
	Timeout time.Duration
	Mode    string // in place of the suite's Slack mode
	Replace bool   // ask again about a run that has a decision
}

// Run returns nil only if the run is signed off.
func (r Review) Run(ctx context.Context) error {
	if modes := []string{"socket", "http", "reactions"}; r.Mode != "" && !slices.Contains(modes, r.Mode) {
		return fmt.Errorf("--mode cannot be %q. %s", r.Mode, spec.Suggest(r.Mode, modes))
	} else if r.Timeout <= 0 {
		return fmt.Errorf("--timeout cannot be %s; give a time to wait, such as 4h", r.Timeout)
	}
	folder, err := runs.Open(r.Name)
	if err != nil {
		return err
	}
	suite, err := r.gateSuite(folder)
	if err != nil {
		return err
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
	alreadyDecided := summary.SignOff != nil && summary.SignOff.Decision != string(approvals.Expired)
	if alreadyDecided && !r.Replace {
		fmt.Fprintln(r.Streams.Err, "This run has been reviewed already, so nobody was asked. To ask again, add --replace.")
		return announceSignOff(r.Streams.Out, summary.SignOff)
	}

	request := reviewRequest(summary, suite.Policies[0])
	return r.ask(ctx, folder, suite, request, func(decision approvals.Decision) error {
		if alreadyDecided && decision.Result == approvals.Expired {
			return exit.With(exit.Unjudged, fmt.Errorf("%s, so the earlier decision stands", decision.Reason))
		}
		signOff, err := saveSignOff(folder, request.Review, decision)
		if err != nil {
			return err
		}
		if _, err := runs.WriteReports(folder); err != nil {
			return err
		}
		return announceSignOff(r.Streams.Out, signOff)
	})
}

func saveSignOff(folder *record.Folder, review *approvals.Review, decision approvals.Decision) (*record.SignOff, error) {
	if _, digest, err := folder.Evidence(); err != nil {
		return nil, err
	} else if digest != review.Digest {
		return nil, exit.With(exit.Unjudged, fmt.Errorf("the evidence in %s changed during the review, so no decision is recorded; review the run again", folder.Dir))
	}
	signOff := &record.SignOff{
		Digest: review.Digest, Decision: string(decision.Result), At: decision.At,
		Override: review.Override && decision.Result == approvals.Approved,
	}
	for _, vote := range decision.Votes {
		signOff.Votes = append(signOff.Votes, record.Vote(vote))
	}
	return signOff, folder.WriteFile(record.SignOffFile, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(signOff)
	})
}

// announceSignOff prints the decision, and returns the error that sets the exit code.
func announceSignOff(out io.Writer, signOff *record.SignOff) (exitErr error) {
	headline := "Signed off."
	switch result := approvals.Result(signOff.Decision); {
	case result == approvals.Rejected:
		headline, exitErr = "Rejected.", exit.With(exit.Failed, nil)
	case result != approvals.Approved:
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
