package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/approvals/slack"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// gateSuite restores as much of the suite as a broker needs, with the gate as its one policy.
func (r Review) gateSuite(folder *record.Folder) (*spec.Suite, error) {
	gate := folder.Manifest.Gate
	source := spec.Source{File: filepath.Join(folder.Dir, record.ManifestFile), Line: 1}
	channel := gate.Channel
	var roles []*spec.ApproverRole
	for _, role := range gate.Roles {
		roles = append(roles, &spec.ApproverRole{
			Name: role.Name, SlackUsers: role.SlackUsers, SlackEmails: role.SlackEmails, SlackGroups: role.SlackGroups, Channel: role.Channel, Source: source,
		})
		channel = cmp.Or(channel, role.Channel)
	}
	if channel == "" {
		return nil, fmt.Errorf(`the run in %s does not say where to ask in Slack; add slack { channel = "C0123456789" } to the suite, and run it again`, folder.Dir)
	}
	if !slices.ContainsFunc(gate.Roles, func(r record.Role) bool { return len(r.SlackUsers)+len(r.SlackEmails)+len(r.SlackGroups) > 0 }) {
		return nil, fmt.Errorf("nobody in Slack may sign off the run in %s; give the gate's approver_role slack_users, slack_emails or slack_groups, and run the suite again", folder.Dir)
	}
	return &spec.Suite{
		Slack:    &spec.Slack{Channel: channel, Mode: cmp.Or(r.Mode, gate.Mode), Listen: gate.Listen, Source: source},
		Roles:    roles,
		Policies: []*spec.Policy{{Name: "gate", Action: spec.RequireApproval, Roles: roles, Quorum: gate.Quorum, Timeout: r.Timeout}},
	}, nil
}

func reviewRequest(s *reports.Summary, gate *spec.Policy) approvals.Request {
	var failures, gaps, commits []string
	for _, cause := range s.Causes {
		failures = append(failures, cause.Title()+" (in "+cause.Where()+")")
	}
	for _, category := range s.Categories {
		if left := category.LeftOut(); left != "" {
			gaps = append(gaps, "In "+category.Name+": "+left)
		}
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

// ask posts the review, and passes its approval, rejection or expiry to conclude. Until
// conclude has returned, a review that is killed can be resumed from its journal.
func (r Review) ask(ctx context.Context, folder *record.Folder, suite *spec.Suite, request approvals.Request, conclude func(approvals.Decision) error) error {
	approver, err := r.connect(ctx, folder, suite, request.Review)
	if ctx.Err() != nil && err != nil {
		return exit.With(exit.Interrupted, nil)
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
		decision := r.await(ctx, broker, ticket)
		switch {
		case decision.Result != approvals.Unavailable:
			err = conclude(decision) // first, so that a slow update of the message cannot cost a rejection
			broker.Close()
		case ctx.Err() != nil:
			return exit.With(exit.Interrupted, errors.New("the review was interrupted; run the same command to take it up again"))
		case ticket.Expires.Before(began): // it expired while no review command was running, so ask again
			if err := ticket.Spend(); err != nil {
				return err
			}
			continue
		default:
			err = exit.With(exit.Unjudged, fmt.Errorf("the review has no decision: %s", terminal.Clean(decision.Reason)))
		}
		if err != nil && !exit.Decided(err) {
			return err // the decision could not be saved, and waits in the journal for another try
		}
		return cmp.Or(ticket.Spend(), err)
	}
}

func (r Review) connect(ctx context.Context, folder *record.Folder, suite *spec.Suite, review *approvals.Review) (*slack.Approver, error) {
	if review.Override && !slack.TakesReasons(suite.Slack, os.Getenv) {
		return nil, fmt.Errorf("the run's verdict is %s, so accepting it takes a written reason, and a reaction carries none; "+
			"use buttons, with --mode socket and SLACK_APP_TOKEN, or --mode http and SLACK_SIGNING_SECRET", review.Verdict)
	}
	report, err := os.ReadFile(filepath.Join(folder.Dir, record.HTMLReport))
	if err != nil {
		return nil, err
	}
	return slack.Connect(ctx, slack.Config{
		Suite: suite, RunID: folder.Manifest.RunID, RunDir: folder.Dir, Getenv: os.Getenv,
		Report: &slack.File{Name: record.HTMLReport, Content: string(report)},
		Warn:   r.Streams.Warn,
	})
}

// await waits for the decision. It closes the broker unless there is a decision to save.
func (r Review) await(ctx context.Context, broker *approvals.Broker, ticket *approvals.Ticket) approvals.Decision {
	if ticket.Decision().Result == approvals.Pending {
		fmt.Fprintf(r.Streams.Err, "The run's verdict is %s. Waiting for sign-off in Slack until %s.\n", ticket.Review.Verdict, ticket.Expires.Format("2006-01-02 15:04 UTC"))
	}
	select {
	case <-ticket.Done():
		if ticket.Decision().Result == approvals.Unavailable {
			broker.Close()
		}
	case <-ctx.Done():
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
