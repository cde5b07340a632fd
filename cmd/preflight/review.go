package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

type reviewFlags struct {
	timeout time.Duration
	mode    string
	replace bool
}

func reviewCommand() *cobra.Command {
	var flags reviewFlags
	cmd := &cobra.Command{
		Use:   "review RUN",
		Short: "Ask the gate's roles in Slack to sign a run off",
		Long: "Post a run's summary and report to Slack, and collect sign-off from the gate's roles. RUN is the folder, or the run's id.\n" +
			"Exits 0 if it is signed off, 1 if it is rejected, 2 on a bad set-up, and 3 without a decision.",
		Example: "  preflight review .preflight/runs/RUN_ID --timeout 4h",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return flags.review(cmd, args[0]) },
	}
	cmd.Flags().DurationVar(&flags.timeout, "timeout", time.Hour, "wait this `DURATION` for a decision")
	cmd.Flags().StringVar(&flags.mode, "mode", "", "the Slack `MODE`: socket, http or reactions (default: the suite's)")
	cmd.Flags().BoolVar(&flags.replace, "replace", false, "ask again about a run that is already signed off or rejected")
	return cmd
}

func (f reviewFlags) review(cmd *cobra.Command, run string) error {
	if modes := []string{"socket", "http", "reactions"}; f.mode != "" && !slices.Contains(modes, f.mode) {
		return fmt.Errorf("--mode cannot be %q. %s", f.mode, spec.Suggest(f.mode, modes))
	} else if f.timeout <= 0 {
		return fmt.Errorf("--timeout cannot be %s; give a time to wait, such as 4h", f.timeout)
	}
	folder, err := openRun(run)
	if err != nil {
		return err
	}
	suite, err := f.suiteOf(folder)
	if err != nil {
		return err
	}
	lock, err := folder.Lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	summary, err := writeReports(folder)
	if err != nil {
		return err
	}
	standing := summary.SignOff != nil && summary.SignOff.Decision != string(approvals.Expired)
	if standing && !f.replace {
		fmt.Fprintln(cmd.ErrOrStderr(), "This run has been reviewed already, so nobody was asked. To ask again, add --replace.")
		return announceSignOff(cmd.OutOrStdout(), summary.SignOff)
	}

	request := reviewRequest(summary, suite.Policies[0])
	return askReviewers(cmd, folder, suite, request, func(decision approvals.Decision) error {
		if standing && decision.Result == approvals.Expired {
			return &exit{exitUnjudged, fmt.Errorf("%s, so the earlier decision stands", decision.Reason)}
		}
		signOff, err := saveSignOff(folder, request.Review, decision)
		if err != nil {
			return err
		}
		if _, err := writeReports(folder); err != nil {
			return err
		}
		return announceSignOff(cmd.OutOrStdout(), signOff)
	})
}

func saveSignOff(folder *record.Folder, review *approvals.Review, decision approvals.Decision) (*record.SignOff, error) {
	if _, digest, err := folder.Evidence(); err != nil {
		return nil, err
	} else if digest != review.Digest {
		return nil, &exit{exitUnjudged, fmt.Errorf("the evidence in %s changed during the review, so no decision is recorded; review the run again", folder.Dir)}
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

// announceSignOff prints the decision, and returns its exit.
func announceSignOff(out io.Writer, signOff *record.SignOff) (ending error) {
	headline := "Signed off."
	switch result := approvals.Result(signOff.Decision); {
	case result == approvals.Rejected:
		headline, ending = "Rejected.", &exit{code: exitFailed}
	case result != approvals.Approved:
		headline, ending = "Not signed off: the review expired.", &exit{code: exitUnjudged}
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
	return ending
}
