// Package serve is the daemon that runs a suite on its schedules, and the dashboard.
package serve

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/engine/schedule"
	"github.com/preflight/preflight/reports/dashboard"
	"github.com/preflight/preflight/reports/history"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

const (
	reloadEvery = 10 * time.Second
	zonedStamp  = "Mon 2006-01-02 15:04:05 MST"
)

// A Daemon runs a suite on its schedules, and serves the dashboard.
type Daemon struct {
	Streams          console.Streams
	Path             string
	Load             spec.Options
	Runs             string // the folder of the runs and of the schedules' state
	Listen, IndexDir string // the dashboard's
	DrainTimeout     time.Duration
}

// A server gives a [schedule.Daemon] the suite's schedules, and makes their runs.
type server struct {
	config Daemon
	daemon *schedule.Daemon
	// serving ends at the signal to stop, and work ends one drain timeout later.
	serving, work context.Context

	suite      *spec.Suite // the last good one
	recalled   bool        // suite is only what an earlier daemon remembered, without its secrets
	redactor   *record.Redactor
	lastLogged string // the suite's digest or mistakes
}

// Run serves until ctx ends and the trials under way have finished.
func (d Daemon) Run(ctx context.Context) error {
	if d.DrainTimeout < 0 {
		return fmt.Errorf("--drain-timeout cannot be %s; give a time such as 5m, or 0s to stop at once", d.DrainTimeout)
	}
	s := &server{config: d, serving: ctx, redactor: schedule.Redactor(&spec.Suite{}, os.Getenv)}
	suite, suiteErr := s.validate(ctx)
	if _, err := os.Stat(d.Runs); err != nil && suiteErr != nil {
		return suiteErr // and leave no folder behind
	}
	var err error
	if s.daemon, err = schedule.Open(d.Runs, schedule.Options{Clock: schedule.SystemClock{}, PollEvery: reloadEvery, Warn: s.warn}); err != nil {
		return err
	}
	defer s.daemon.Close()
	s.suite = suite
	// Fall back on the saved schedules, so that the daemon can still report the broken suite and pull its fix.
	if suiteErr != nil {
		s.suite, s.recalled = s.daemon.Recall(s.absolutePath()), true
		if s.suite == nil || suite != nil && len(suite.Schedules) == 0 {
			return suiteErr
		} else if suite != nil {
			s.warn(suiteErr)
		}
	}
	stop, err := Dashboard{d.Listen, history.Index{Runs: d.Runs, Dir: d.IndexDir}}.Start(ctx, d.Streams, s.statuses)
	if err != nil {
		return err
	}
	defer stop()

	var abandon context.CancelFunc
	s.work, abandon = context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() {
		writeLog(d.Streams.Err, fmt.Sprintf("stopping: trials under way have %s to finish; a second signal ends them at once", d.DrainTimeout))
		time.AfterFunc(d.DrainTimeout, abandon)
	})()
	s.daemon.Serve(ctx, s)
	return nil
}

// validate checks at start-up that every schedule can run. The suite is nil if it does not load.
func (s *server) validate(ctx context.Context) (*spec.Suite, error) {
	suite, err := s.config.Streams.LoadSuite(ctx, s.config.Path, s.config.Load)
	if err != nil {
		return nil, err
	} else if len(suite.Schedules) == 0 {
		return suite, fmt.Errorf(`%s has no schedule; add one, such as schedule "nightly" { cron = "0 2 * * *" }`, s.config.Path)
	}
	for _, sc := range suite.Schedules {
		r := s.runFor(sc, nil)
		own, err := spec.LoadContext(ctx, s.config.Path, r.Load)
		var plan *engine.Plan
		if err == nil {
			plan, err = engine.NewPlan(own, engine.Inputs{Selection: r.Selection, Environ: os.Environ()})
		}
		if err == nil {
			err = r.CheckApprover(s.serving, own, plan)
		}
		if err == nil && sc.Baseline != "" {
			_, err = record.Open(s.baselineOf(sc, suite))
		}
		if err != nil {
			s.log("%s: this schedule cannot run", sc.Name)
			return suite, err
		}
		if sc.Notify != "never" && os.Getenv("SLACK_BOT_TOKEN") == "" {
			s.log(`warning: %s: SLACK_BOT_TOKEN is not set, so no digest will be sent; set it, or write notify = "never"`, sc.Name)
		}
	}
	return suite, nil
}

// Schedules is called every few seconds, so it logs only what is new.
func (s *server) Schedules() []*spec.Schedule {
	if err := s.reload(); err != nil && s.lastLogged != err.Error() {
		s.lastLogged = err.Error()
		s.log("the suite is broken; keeping to its last good schedules\n%v", err)
	}
	return s.suite.Schedules
}

// reload reads the suite again. One that is broken leaves the last good one in place.
func (s *server) reload() error {
	suite, err := spec.Load(s.config.Path, s.config.Load)
	if err != nil {
		return err
	}
	s.suite, s.recalled, s.redactor = suite, false, schedule.Redactor(suite, os.Getenv)
	s.daemon.Remember(s.absolutePath(), suite, s.redactor)
	s.daemon.Follow(suite.Schedules)
	if s.lastLogged != suite.Digest {
		s.lastLogged = suite.Digest
		s.log("loaded %s, with %s", suite.Name, console.Count(len(suite.Schedules), "schedule"))
		for _, sc := range suite.Schedules {
			s.logNext(sc)
		}
	}
	return nil
}

func (s *server) logNext(sc *spec.Schedule) {
	s.log("%s: next due %s", sc.Name, sc.Timing.Next(time.Now()).Format(zonedStamp))
}

func (s *server) absolutePath() string {
	path, _ := filepath.Abs(s.config.Path)
	return path
}

func (s *server) statuses() (all []dashboard.Schedule) {
	for _, status := range s.daemon.Statuses() {
		all = append(all, dashboard.Schedule{
			Name: status.Name, Running: status.Running, Next: status.Next,
			LastRun: status.LastRun, LastSuccess: status.LastSuccess, Problem: status.Problem,
		})
	}
	return all
}

func (s *server) log(format string, args ...any) {
	writeLog(s.config.Streams.Err, s.redactor.String(fmt.Sprintf(format, args...)))
}

func (s *server) warn(err error) { s.log("warning: %v", err) }

// writeLog indents continuation lines, so that none looks like a log entry of its own.
func writeLog(w io.Writer, text string) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = terminal.Clean(line)
	}
	fmt.Fprintln(w, time.Now().Format(time.RFC3339), strings.Join(lines, "\n    "))
}
