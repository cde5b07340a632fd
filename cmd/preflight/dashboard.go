package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/reports/dashboard"
	"github.com/preflight/preflight/reports/history"
)

func dashboardCommand() *cobra.Command {
	var f dashboardFlags
	var runs string
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve the history of runs as web pages, with /healthz and /metrics",
		Long: "Serve the history of runs as web pages, with /healthz and /metrics. It is read-only.\n\n" +
			"An address other than loopback needs a token in " + dashboard.TokenVariable + ". A browser gives\n" +
			"it as the password, with any user name, and Prometheus as a bearer token.",
		Example: "  preflight dashboard\n  preflight dashboard --runs /var/lib/preflight/runs --listen 127.0.0.1:9000",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := f.address(); err != nil {
				return err
			}
			if err := checkRuns(cmd, runs); err != nil {
				return err
			}
			if err := (history.Index{Runs: runs, Dir: f.indexDir}).Check(cmd.Context()); err != nil {
				return err
			}
			stop, err := f.start(cmd, runs, nil)
			if err != nil {
				return err
			}
			<-cmd.Context().Done()
			stop()
			return nil
		},
	}
	f.register(cmd)
	cmd.Flags().StringVar(&runs, "runs", runsDir, "the folder `DIR` that holds the runs")
	return cmd
}

// dashboardFlags are those of every command that serves the dashboard.
type dashboardFlags struct{ listen, indexDir string }

func (f *dashboardFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:8470", "serve the dashboard at `HOST:PORT`; beyond loopback it needs "+dashboard.TokenVariable)
	registerIndexDir(cmd, &f.indexDir)
}

// dashboardToken drops the newline that a secret kept in a file often has.
func dashboardToken() string { return strings.TrimSpace(os.Getenv(dashboard.TokenVariable)) }

func (f *dashboardFlags) address() (string, error) {
	address, err := dashboard.Address(f.listen, dashboardToken())
	if err != nil {
		return "", fmt.Errorf("--listen: %w", err)
	}
	return address, nil
}

// start serves the history of the runs in dir, and prints its address. Schedules may be nil.
// An index that cannot be used is no error here: the pages say so, and a daemon's runs go on.
func (f *dashboardFlags) start(cmd *cobra.Command, dir string, schedules func() []dashboard.Schedule) (stop func(), err error) {
	address, err := f.address()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the dashboard: %w; choose another address with --listen", err)
	}
	// It stays up while a daemon drains.
	ctx, cancel := context.WithCancel(context.WithoutCancel(cmd.Context()))
	options := dashboard.Options{Index: history.Index{Runs: dir, Dir: f.indexDir}, Token: dashboardToken(), Schedules: schedules}
	server := &http.Server{Handler: dashboard.New(ctx, options), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			fmt.Fprintln(cmd.ErrOrStderr(), "error: the dashboard has stopped:", err)
		}
	}()
	fmt.Fprintf(cmd.OutOrStdout(), "Dashboard: http://%s/\n", listener.Addr())
	return func() {
		cancel()
		_ = server.Close() // it only reads, so no request is worth waiting for
	}, nil
}
