package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/engine/schedule"
	"github.com/preflight/preflight/reports/dashboard"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

const (
	glance     = 10 * time.Second
	zonedStamp = "Mon 2006-01-02 15:04:05 MST"
)

type serveFlags struct {
	suiteFlags
	dashboard    dashboardFlags
	runs         string
	drainTimeout time.Duration
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [PATH]",
		Short: "Run a suite on its schedules, and serve the dashboard",
		Long: "Run a suite at the times that its schedule blocks give, one run at a time, and serve the dashboard.\n\n" +
			"A time missed while it was down is caught up once, and a run that was cut off is resumed.\n" +
			"SIGTERM or Ctrl-C lets the trials under way finish, and exits 0.",
		Example: "  preflight serve examples/nightly",
		Args:    cobra.MaximumNArgs(1),
		RunE:    f.serve,
	}
	f.register(cmd)
	f.dashboard.register(cmd)
	cmd.Flags().StringVar(&f.runs, "runs", runsDir, "keep the runs, and how far each schedule has come, in `DIR`")
	cmd.Flags().DurationVar(&f.drainTimeout, "drain-timeout", 5*time.Minute, "on SIGTERM, give the trials under way this `DURATION` to finish")
	return cmd
}

// A server is the suite's side of the daemon.
type server struct {
	*serveFlags
	cmd    *cobra.Command
	path   string
	daemon *schedule.Daemon
	// work outlives the command's context by the drain timeout.
	work context.Context

	suite    *spec.Suite // the last good one
	recalled bool        // suite is only what an earlier daemon remembered, without its secrets
	redactor *record.Redactor
	said     string // the suite's digest or mistakes, as last logged
}

func (f *serveFlags) serve(cmd *cobra.Command, args []string) error {
	if f.drainTimeout < 0 {
		return fmt.Errorf("--drain-timeout cannot be %s; give a time such as 5m, or 0s to stop at once", f.drainTimeout)
	}
	s := &server{serveFlags: f, cmd: cmd, path: pathIn(args), redactor: schedule.Redactor(&spec.Suite{}, os.Getenv)}
	suite, unfit := s.vet()
	if _, err := os.Stat(f.runs); err != nil && unfit != nil {
		return unfit // and leave no folder behind
	}
	var err error
	if s.daemon, err = schedule.Open(f.runs, schedule.Options{Clock: schedule.SystemClock{}, Glance: glance, Warn: s.warn}); err != nil {
		return err
	}
	defer s.daemon.Close()
	// After a reboot, a daemon that gave up on a broken suite could neither tell anyone nor pull the fix.
	if unfit != nil {
		if s.suite, s.recalled = s.daemon.Recall(s.absolutePath()), true; s.suite == nil || suite != nil && len(suite.Schedules) == 0 {
			return unfit
		} else if suite != nil {
			s.warn(unfit)
		}
	} else {
		s.suite = suite
	}
	stop, err := f.dashboard.start(cmd, f.runs, s.statuses)
	if err != nil {
		return err
	}
	defer stop()

	var abandon context.CancelFunc
	s.work, abandon = context.WithCancel(context.WithoutCancel(cmd.Context()))
	defer abandon()
	defer context.AfterFunc(cmd.Context(), func() {
		serveLog(cmd, fmt.Sprintf("stopping: trials under way have %s to finish; a second signal ends them at once", f.drainTimeout))
		time.AfterFunc(f.drainTimeout, abandon)
	})()
	s.daemon.Serve(cmd.Context(), s)
	return nil
}

// vet finds now what would otherwise stop a run in the night. The suite is nil if it does not load.
func (s *server) vet() (*spec.Suite, error) {
	suite, err := s.load(s.cmd, s.path)
	if err != nil {
		return nil, err
	} else if len(suite.Schedules) == 0 {
		return suite, fmt.Errorf(`%s has no schedule; add one, such as schedule "nightly" { cron = "0 2 * * *" }`, s.path)
	}
	for _, sc := range suite.Schedules {
		f := s.flagsFor(sc, nil)
		own, err := spec.Load(s.path, f.options())
		if err == nil {
			_, err = engine.NewPlan(own, engine.Inputs{Selection: f.selection, Environ: os.Environ()})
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
	if err := s.reload(); err != nil && s.said != err.Error() {
		s.said = err.Error()
		s.log("the suite is broken; keeping to its last good schedules\n%v", err)
	}
	return s.suite.Schedules
}

// reload reads the suite again. One that is broken leaves the last good one in place.
func (s *server) reload() error {
	suite, err := spec.Load(s.path, s.options())
	if err != nil {
		return err
	}
	s.suite, s.recalled, s.redactor = suite, false, schedule.Redactor(suite, os.Getenv)
	s.daemon.Remember(s.absolutePath(), suite, s.redactor)
	s.daemon.Follow(suite.Schedules)
	if s.said != suite.Digest {
		s.said = suite.Digest
		s.log("loaded %s, with %s", suite.Name, count(len(suite.Schedules), "schedule"))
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
	path, _ := filepath.Abs(s.path)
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
	serveLog(s.cmd, s.redactor.String(fmt.Sprintf(format, args...)))
}

func (s *server) warn(err error) { s.log("warning: %v", err) }

// serveLog indents further lines, so that none can pass for an entry.
func serveLog(cmd *cobra.Command, text string) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = terminal.Clean(line)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), time.Now().Format(time.RFC3339), strings.Join(lines, "\n    "))
}
