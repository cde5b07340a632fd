package dashboard_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/preflight/preflight/reports/dashboard"
	"github.com/preflight/preflight/reports/history"
	"github.com/preflight/preflight/reports/history/historytest"
)

// BenchmarkYear serves 365 runs of 1,000 scenarios. Each request also checks every folder for changes.
func BenchmarkYear(b *testing.B) {
	index := history.Index{Runs: b.TempDir()}
	historytest.Nights(b, index.Runs, 365, 1000)
	b.Run("cold index", func(b *testing.B) {
		for b.Loop() {
			if err := index.Rebuild(b.Context()); err != nil {
				b.Fatal(err)
			}
		}
	})
	if err := index.Update(b.Context()); err != nil {
		b.Fatal(err)
	}
	server := httptest.NewServer(dashboard.New(b.Context(), dashboard.Options{Index: index}))
	defer server.Close()
	for _, page := range [][2]string{
		{"overview", "/"}, {"scenarios", "/scenarios"}, {"search", "/scenarios?q=refund&page=2"}, {"flaky", "/scenarios?show=flaky"},
		{"scenario", "/scenario?id=rate_limited[order=0]"}, {"runs", "/runs"}, {"metrics", "/metrics"}, {"healthz", "/healthz"},
		{"overview during a run", "/"},
	} {
		b.Run(page[0], func(b *testing.B) {
			var worst time.Duration
			for b.Loop() {
				began := time.Now()
				if page[0] == "overview during a run" { // its folder has changed since every request
					if err := os.Chtimes(filepath.Join(index.Runs, "20251231-020000-nightly", "trials.jsonl"), began, began); err != nil {
						b.Fatal(err)
					}
				}
				response, err := server.Client().Get(server.URL + page[1])
				if err != nil {
					b.Fatal(err)
				}
				if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
					b.Fatal(response.Status, err)
				}
				response.Body.Close()
				worst = max(worst, time.Since(began))
			}
			b.ReportMetric(float64(worst.Milliseconds()), "worst-ms")
		})
	}
	if response, err := server.Client().Get(server.URL + "/metrics"); err == nil { // which waits for the reading to end
		response.Body.Close()
	}
}
