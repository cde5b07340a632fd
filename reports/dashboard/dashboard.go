// Package dashboard serves a history, read-only: pages, /healthz and /metrics.
// The pages are drawn on the server, and have no script.
package dashboard

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/history"
)

// How long a request waits for changed folders to be read, before it answers from what the index has.
const (
	pageWait    = 100 * time.Millisecond
	metricsWait = 5 * time.Second
)

// Options say what to serve, and to whom.
type Options struct {
	Index history.Index
	// Token, if set, is asked of every request but those for /healthz.
	Token string
	// Schedules is nil without a daemon.
	Schedules func() []Schedule
	// Now is time.Now if it is nil.
	Now func() time.Time
}

type server struct {
	Options
	ctx     context.Context
	updates singleflight.Group
	// outcome is the error of the latest finished update.
	outcome atomic.Pointer[error]
}

// New returns the dashboard. The reading of folders outlives the request that began it, and ends with ctx.
func New(ctx context.Context, options Options) http.Handler {
	s := &server{Options: options, ctx: ctx}
	if s.Now == nil {
		s.Now = time.Now
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.page("overview", s.overview))
	mux.Handle("GET /scenarios", s.page("scenarios", s.scenarios))
	mux.Handle("GET /scenario", s.page("scenario", s.scenario))
	mux.Handle("GET /runs", s.page("runs", s.runs))
	mux.Handle("GET /compare", s.page("compare", s.compare))
	mux.HandleFunc("GET /trial", s.trial)
	mux.HandleFunc("GET /runs/{folder}/"+record.HTMLReport, s.report)
	mux.HandleFunc("GET /healthz", s.health)
	mux.HandleFunc("GET /metrics", s.metrics)
	return guard(options.Token, mux)
}

// update brings the index up to date, and reports whether that was done in time.
// If not, the error is that of the update before, so that one which fails slowly is not hidden.
func (s *server) update(wait time.Duration) (done bool, err error) {
	select {
	case <-s.updates.DoChan("", func() (any, error) {
		s.outcome.Store(new(s.Index.Update(s.ctx)))
		return nil, nil
	}):
		done = true
	case <-time.After(wait):
	}
	if last := s.outcome.Load(); last != nil {
		err = *last
	}
	return done, err
}

func (s *server) load(r *http.Request, wait time.Duration) (h *history.History, fresh bool, err error) {
	if fresh, err = s.update(wait); err == nil {
		h, err = s.Index.Load(r.Context(), s.Now())
	}
	return h, fresh, err
}

// health needs no token, so it does not say what is wrong.
func (s *server) health(w http.ResponseWriter, _ *http.Request) {
	if _, err := s.update(pageWait); err != nil {
		http.Error(w, "the history cannot be read; the dashboard's first page says why", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

// trial leads to the trial of a scenario to look at first, so that a list need not look one up for each of its rows.
func (s *server) trial(w http.ResponseWriter, r *http.Request) {
	run, scenario := &history.Run{Folder: r.URL.Query().Get("run")}, r.URL.Query().Get("id")
	to := reportLink(run)
	if index, err := s.Index.Example(r.Context(), run.Folder, scenario); err == nil && index > 0 {
		to = trialInReport(run, scenario, index)
	}
	w.Header().Set("Location", to) // http.Redirect would make it absolute, and lose a proxy's prefix
	w.WriteHeader(http.StatusFound)
}

func (s *server) report(w http.ResponseWriter, r *http.Request) {
	file, err := openReport(s.Index.Runs, r.PathValue("folder"))
	if err != nil {
		http.Error(w, "There is no such report. The run's folder may have been pruned or moved. If it is still there, preflight report RUN writes one.", http.StatusNotFound)
		return
	}
	defer file.Close()
	// A folder may have come from anywhere, so its page gets an origin of its own and no network.
	w.Header().Set("Content-Security-Policy", "sandbox allow-scripts allow-modals; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'")
	http.ServeContent(w, r, record.HTMLReport, time.Time{}, file)
}

// openReport follows no link: one could lead to the run's other files, or to anything.
func openReport(runs, folder string) (*os.File, error) {
	if strings.HasPrefix(folder, ".") || strings.ContainsAny(folder, `/\`) {
		return nil, os.ErrNotExist
	}
	root, err := os.OpenRoot(runs)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	path := filepath.Join(folder, record.HTMLReport)
	dir, err1 := root.Lstat(folder)
	file, err2 := root.Lstat(path)
	_, err3 := root.Lstat(filepath.Join(folder, record.ManifestFile))
	if errors.Join(err1, err2, err3) != nil || !dir.IsDir() || !file.Mode().IsRegular() {
		return nil, os.ErrNotExist
	}
	return root.Open(path)
}
