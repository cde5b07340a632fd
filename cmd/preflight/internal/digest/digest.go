// Package digest tells Slack, in one message, how a run went and what changed since the one before.
package digest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/approvals/slack"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

// A Sender sends digests to one channel.
type Sender struct {
	*slack.Notifier
	Channel string
	// OnChange skips the digest if nothing changed since the earlier run.
	OnChange bool
}

// sendContext returns a context that survives an interrupt. Its timeout is short if ctx has already ended.
func sendContext(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		return context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	}
	return context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
}

// NotStarted sends the digest of a run that could not start.
func (s *Sender) NotStarted(ctx context.Context, suite string, schedule *record.Schedule, cause error) error {
	ctx, cancel := sendContext(ctx)
	defer cancel()
	_, err := s.Send(ctx, slack.Message{Channel: s.Channel}, slack.Digest{
		Title: "DID NOT RUN: " + subject(suite, schedule), Gist: "The run could not start, so nothing was tested",
		Facts:    append([]string{"The run could not start, so nothing was tested"}, scheduleFacts(schedule, time.Now())...),
		Sections: []approvals.Section{{Heading: "Why", Lines: strings.Split(strings.TrimSpace(cause.Error()), "\n")}},
		Footer:   "Preflight",
	})
	return err
}

// Ended sends the digest of a run that is over, and attaches its report. Trouble, if not nil, is what cut the run short.
// The summary is nil if the folder could not be read.
func (s *Sender) Ended(ctx context.Context, folder *record.Folder, summary *reports.Summary, trouble error) error {
	interrupted := ctx.Err() != nil
	ctx, cancel := sendContext(ctx)
	defer cancel()
	if summary == nil {
		return s.NotStarted(ctx, folder.Manifest.Suite, folder.Manifest.Schedule, trouble)
	}
	r := receiptOf(folder)
	if r.Evidence == summary.Digest && trouble == nil {
		return nil
	}
	n, err := newRunReport(folder, summary, nil)
	if err != nil {
		return err
	}
	digest, changed := n.compose()
	if trouble != nil {
		digest.Sections = append([]approvals.Section{{Heading: "What went wrong", Lines: []string{trouble.Error()}}}, digest.Sections...)
	}
	edits := r.TS != ""
	if s.OnChange && !changed && !edits && trouble == nil {
		return nil
	}
	// Errors in saving the receipt are ignored, so that the digest is sent even when the disk is full.
	r.Channel, r.Owed = cmp.Or(r.Channel, s.Channel), true
	_ = r.save(folder)
	if r.Message, err = s.Send(ctx, r.Message, digest); err != nil {
		return err
	}
	r.Owed, r.Evidence = false, summary.Digest
	_ = r.save(folder)
	if edits && summary.Verdict != record.Passed {
		if err := s.Announce(ctx, r.Message, digest); err != nil {
			return err
		}
	}
	report, err := os.ReadFile(filepath.Join(folder.Dir, record.HTMLReport))
	if !interrupted {
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute+slack.UploadTimeout(len(report)))
		defer cancel()
	}
	if err == nil {
		err = s.Attach(ctx, r.Message, slack.File{Name: record.HTMLReport, Content: string(report)})
	}
	if err != nil {
		return fmt.Errorf("the message was sent, but not its report: %w", err)
	}
	return nil
}

// waiting sends the digest of a run whose remaining trials all wait for approval.
func (s *Sender) waiting(ctx context.Context, folder *record.Folder, tickets []*approvals.Ticket) error {
	ctx, cancel := sendContext(ctx)
	defer cancel()
	summary, err := reports.Summarize(folder)
	if err != nil {
		return err
	}
	n, err := newRunReport(folder, summary, tickets)
	if err != nil {
		return err
	}
	digest, _ := n.compose()
	r := receiptOf(folder)
	r.Channel = cmp.Or(r.Channel, s.Channel)
	if r.Message, err = s.Send(ctx, r.Message, digest); err != nil {
		return err
	}
	return r.save(folder)
}

func newRunReport(folder *record.Folder, summary *reports.Summary, waiting []*approvals.Ticket) (n runReport, err error) {
	n = runReport{folder: folder, summary: summary, waiting: waiting}
	if n.diff, err = compare(folder, summary); err == nil {
		n.cost, err = costOf(folder)
	}
	return n, err
}
