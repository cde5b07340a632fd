package run

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/approvals/slack"
	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// ApprovalModes are the choices of who decides approvals.
var ApprovalModes = []string{"auto", "scripted", "slack", "terminal"}

func (r *Run) asksInSlack(suite *spec.Suite, plan *engine.Plan) bool {
	return r.Approvals == "slack" || r.Approvals == "auto" && plan.NeedsPeople() && os.Getenv("SLACK_BOT_TOKEN") != "" && suite.Slack != nil
}

// CheckApprover fails early if the run would ask through a Slack app that has Socket Mode off.
func (r *Run) CheckApprover(ctx context.Context, suite *spec.Suite, plan *engine.Plan) error {
	if !r.asksInSlack(suite, plan) {
		return nil
	}
	return slack.CheckSocketMode(ctx, suite, os.Getenv)
}

// openBroker chooses who decides the approvals that no script does. Its close may be called twice.
func (r *Run) openBroker(ctx context.Context, suite *spec.Suite, plan *engine.Plan, folder *record.Folder, printer *terminal.Printer) (*approvals.Broker, func(), error) {
	mode, scripts := r.Approvals, approvals.TrustScripts
	if mode == "slack" || mode == "terminal" {
		scripts = approvals.ConfirmApprovals
	}
	if r.asksInSlack(suite, plan) {
		mode = "slack"
	} else if mode == "auto" && plan.NeedsPeople() && console.IsTerminal(r.Streams.In) {
		mode = "terminal"
	}
	var approver approvals.Approver
	disconnect := func() {}
	switch mode {
	case "terminal":
		approver = approvals.NewTerminal(r.Streams.In, r.Streams.Err, printer.Pause)
	case "slack":
		connected, err := slack.Connect(ctx, slack.Config{
			Suite: suite, RunID: folder.Manifest.RunID, RunDir: folder.Dir, Getenv: os.Getenv,
			Warn: func(text string) {
				defer printer.Pause()()
				r.Streams.Warn(plan.Redact(text))
			},
		})
		if err != nil {
			return nil, nil, errors.New(plan.Redact(err.Error()))
		}
		approver, disconnect = connected, func() { _ = connected.Close() }
	}
	broker := approvals.NewBroker(approver, scripts)
	return broker, sync.OnceFunc(func() {
		if ctx.Err() != nil {
			broker.Pause()
		}
		broker.Close()
		disconnect()
	}), nil
}

// openApprovalJournal makes the broker write to the run's journal, and restores the tickets already in it.
func openApprovalJournal(broker *approvals.Broker, suite *spec.Suite, dir string) (*record.Log, error) {
	path := filepath.Join(dir, record.ApprovalsFile)
	journal, err := record.OpenLog(path)
	if err == nil {
		err = broker.Keep(journal, record.ReadLog[approvals.Entry](path), suite)
	}
	if err != nil {
		return nil, errors.Join(err, journal.Close())
	}
	return journal, nil
}
