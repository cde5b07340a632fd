package serve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/reports/dashboard"
	"github.com/preflight/preflight/reports/history"
)

// A Dashboard serves the history of runs as web pages.
type Dashboard struct {
	Listen string
	Index  history.Index
}

// dashboardToken drops the newline that a secret kept in a file often has.
func dashboardToken() string { return strings.TrimSpace(os.Getenv(dashboard.TokenVariable)) }

// Address returns the address to listen on, if that one is allowed.
func (d Dashboard) Address() (string, error) {
	address, err := dashboard.Address(d.Listen, dashboardToken())
	if err != nil {
		return "", fmt.Errorf("--listen: %w", err)
	}
	return address, nil
}

// Start serves the pages, and prints their address. Schedules may be nil.
// An index that cannot be used is no error here: the pages say so, and a daemon's runs go on.
func (d Dashboard) Start(ctx context.Context, streams console.Streams, schedules func() []dashboard.Schedule) (stop func(), err error) {
	address, err := d.Address()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the dashboard: %w; choose another address with --listen", err)
	}
	// It stays up while a daemon drains.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	options := dashboard.Options{Index: d.Index, Token: dashboardToken(), Schedules: schedules}
	server := &http.Server{Handler: dashboard.New(ctx, options), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			fmt.Fprintln(streams.Err, "error: the dashboard has stopped:", err)
		}
	}()
	fmt.Fprintf(streams.Out, "Dashboard: http://%s/\n", listener.Addr())
	return func() {
		cancel()
		_ = server.Close() // it only reads, so no request is worth waiting for
	}, nil
}
