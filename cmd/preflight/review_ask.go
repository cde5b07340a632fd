package main

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/approvals/slack"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// suiteOf restores as much of the suite as a broker needs, with the gate as its one policy.
func (f reviewFlags) suiteOf(folder *record.Folder) (*spec.Suite, error) {
	gate := folder.Manifest.Gate
	if gate == nil || len(gate.Roles) == 0 {
		return nil, fmt.Errorf(`the run in %s names nobody to sign it off; add gate { approval_roles = ["ROLE"] } to the suite, and run it again`, folder.Dir)
	}
	source := spec.Source{File: filepath.Join(folder.Dir, record.ManifestFile), Line: 1}
	suite := &spec.Suite{Slack: &spec.Slack{Channel: gate.Channel, Mode: cmp.Or(f.mode, gate.Mode), Listen: gate.Listen, Source: source}}
	for _, r := range gate.Roles {
		suite.Roles = append(suite.Roles, &spec.ApproverRole{
			Name: r.Name, SlackUsers: r.SlackUsers, SlackEmails: r.SlackEmails, SlackGroups: r.SlackGroups, Channel: r.Channel, Source: source,
		})
		suite.Slack.Channel = cmp.Or(suite.Slack.Channel, r.Channel)
	}
	if suite.Slack.Channel == "" {
		return nil, fmt.Errorf(`the run in %s does not say where to ask in Slack; add slack { channel = "C0123456789" } to the suite, and run it again`, folder.Dir)
	}
	if !slices.ContainsFunc(gate.Roles, func(r record.Role) bool { return len(r.SlackUsers)+len(r.SlackEmails)+len(r.SlackGroups) > 0 }) {
		return nil, fmt.Errorf("nobody in Slack may sign off the run in %s; give the gate's approver_role slack_users, slack_emails or slack_groups, and run the suite again", folder.Dir)
	}
	suite.Policies = []*spec.Policy{{Name: "gate", Action: spec.RequireApproval, Roles: suite.Roles, Quorum: gate.Quorum, Timeout: f.timeout}}
	return suite, nil
}

func reviewRequest(s *reports.Summary, gate *spec.Policy) approvals.Request {
	var failures, gaps, commits []string
	for _, example := range s.Examples {
		failure := reports.FailureOf(example.Trial)
		failures = append(failures, fmt.Sprintf("%s (%s): %s", example.Scenario.ID, cmp.Or(failure.Check, string(failure.Verdict)), failure.Message))
	}
	for _, gap := range s.Coverage {
		if len(gap.Items) > 0 {
			gaps = append(gaps, gap.Label+": "+strings.Join(gap.Items, ", "))
		}
	}
	for _, agent := range s.Provenance.Agents {
		commit := agent.Name + ": " + cmp.Or(agent.Commit, "not in a git checkout")
		switch {
		case agent.AlreadyRunning:
			commit = agent.Name + ": a service that was already running"
		case len(agent.Outside) > 0:
			commit += ", which does not hold " + strings.Join(agent.Outside, ", ")
		case agent.Dirty:
			commit += ", with uncommitted changes"
		}
		commits = append(commits, commit)
	}
	sections := []approvals.Section{
		{Heading: "Why", Lines: s.Reasons},
		{Heading: "Caveats", Lines: s.Caveats},
		{Heading: "Chief failures", Lines: failures},
		{Heading: "Not tested", Lines: gaps},
		{Heading: "Commits", Lines: commits},
	}
	return approvals.Request{
		ID: string(s.Verdict) + " " + s.Digest, Suite: s.Suite, Policy: gate,
		Review: &approvals.Review{
			Verdict: string(s.Verdict), Digest: s.Digest, Override: s.Verdict != record.Passed,
			Sections: slices.DeleteFunc(sections, func(s approvals.Section) bool { return len(s.Lines) == 0 }),
		},
	}
}

// askReviewers hands conclude the approval, rejection or expiry. Until conclude has
// returned, a review that is killed can be taken up from its journal.
func askReviewers(cmd *cobra.Command, folder *record.Folder, suite *spec.Suite, request approvals.Request, conclude func(approvals.Decision) error) error {
	approver, err := connectReviewers(cmd, folder, suite, request.Review)
	if cmd.Context().Err() != nil && err != nil {
		return &exit{code: exitInterrupted}
	} else if err != nil {
		return err
	}
	defer approver.Close()
	path := filepath.Join(folder.Dir, record.ReviewFile)
	journal, err := record.OpenLog(path)
	if err != nil {
		return err
	}
	defer journal.Close()

	for {
		began, broker := time.Now(), approvals.NewBroker(approver, approvals.TrustScripts)
		if err := broker.Keep(journal, entriesAbout(request.ID, path), suite); err != nil {
			return fmt.Errorf("%w; remove %s to start the review afresh", err, path)
		}
		ticket := broker.Ask(request)
		decision := awaitReviewers(cmd, broker, ticket)
		switch {
		case decision.Result != approvals.Unavailable:
			err = conclude(decision) // first, so that a slow update of the message cannot cost a rejection
			broker.Close()
		case cmd.Context().Err() != nil:
			return &exit{exitInterrupted, errors.New("the review was interrupted; run the same command to take it up again")}
		case ticket.Expires.Before(began): // it ran out while nobody was listening
			if err := ticket.Spend(); err != nil {
				return err
			}
			continue
		default:
			err = &exit{exitUnjudged, fmt.Errorf("the review has no decision: %s", terminal.Clean(decision.Reason))}
		}
		if _, ended := errors.AsType[*exit](err); err != nil && !ended {
			return err // the decision could not be saved, and waits in the journal for another try
		}
		return cmp.Or(ticket.Spend(), err)
	}
}

func connectReviewers(cmd *cobra.Command, folder *record.Folder, suite *spec.Suite, review *approvals.Review) (*slack.Approver, error) {
	if review.Override && !slack.TakesReasons(suite.Slack, os.Getenv) {
		return nil, fmt.Errorf("the run's verdict is %s, so accepting it takes a written reason, and a reaction carries none; "+
			"use buttons, with --mode socket and SLACK_APP_TOKEN, or --mode http and SLACK_SIGNING_SECRET", review.Verdict)
	}
	report, err := os.ReadFile(filepath.Join(folder.Dir, record.HTMLReport))
	if err != nil {
		return nil, err
	}
	return slack.Connect(cmd.Context(), slack.Config{
		Suite: suite, RunID: folder.Manifest.RunID, RunDir: folder.Dir, Getenv: os.Getenv,
		Report: &slack.File{Name: record.HTMLReport, Content: string(report)},
		Warn:   func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), "warning:", terminal.Clean(text)) },
	})
}

// awaitReviewers leaves the broker open only if there is a decision to save.
func awaitReviewers(cmd *cobra.Command, broker *approvals.Broker, ticket *approvals.Ticket) approvals.Decision {
	if ticket.Decision().Result == approvals.Pending {
		fmt.Fprintf(cmd.ErrOrStderr(), "The run's verdict is %s. Waiting for sign-off in Slack until %s.\n", ticket.Review.Verdict, ticket.Expires.Format("2006-01-02 15:04 UTC"))
	}
	select {
	case <-ticket.Done():
		if ticket.Decision().Result == approvals.Unavailable {
			broker.Close()
		}
	case <-cmd.Context().Done():
		broker.Pause()
	}
	return ticket.Decision()
}

// entriesAbout leaves out the reviews of other evidence, which must not open again.
func entriesAbout(ticket, path string) iter.Seq2[*approvals.Entry, error] {
	return func(yield func(*approvals.Entry, error) bool) {
		for entry, err := range record.ReadLog[approvals.Entry](path) {
			if (err != nil || entry.Ticket == ticket) && !yield(entry, err) {
				return
			}
		}
	}
}
