package dashboard

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/history"
	"github.com/preflight/preflight/reports/internal/prose"
)

var (
	//go:embed assets/*.html
	assets embed.FS
	//go:embed assets/dashboard.css
	stylesheet string

	// A browser hashes the style with LF, whatever the checkout has.
	style       = strings.ReplaceAll(stylesheet, "\r", "")
	styleDigest = sha256.Sum256([]byte(style))
	policy      = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleDigest[:]) +
		"'; img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

var functions = template.FuncMap{
	"style":   func() template.CSS { return template.CSS(style) },
	"time":    formatTime,
	"words":   func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
	"plural":  prose.Count,
	"percent": reports.Percent,
	"cost":    func(value *float64) string { return formatOrUnknown(value, money) },
	"latency": func(value *float64) string { return formatOrUnknown(value, millis) },
	"report":  reportLink,
	"trial":   trialLink,
	"compare": compareLink,
}

type notFoundError struct{ error }

// page serves one template, with the data that fill makes.
func (s *server) page(name string, fill func(*frame) (any, error)) http.Handler {
	templates := template.Must(template.New("").Funcs(functions).ParseFS(assets, "assets/parts.html", "assets/"+name+".html"))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f := &frame{Page: name, request: r, now: s.Now(), status: http.StatusOK}
		var data any
		var err error
		if f.History, f.Fresh, err = s.load(r, pageWait); err == nil {
			err = f.chooseTrack()
		}
		if err == nil {
			data, err = fill(f)
		}
		status, layout := f.status, "page"
		if err != nil {
			status, layout, data = http.StatusServiceUnavailable, "problem", f
			if _, ok := errors.AsType[notFoundError](err); ok {
				status = http.StatusNotFound
			}
			f.Title, f.Problem = http.StatusText(status), err.Error()
		}
		var page strings.Builder
		if err := templates.ExecuteTemplate(&page, layout, data); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, prose.Visible(page.String(), "\n\r\t"))
	})
}

func reportLink(r *history.Run) string {
	return "runs/" + url.PathEscape(r.Folder) + "/" + record.HTMLReport
}

func trialInReport(r *history.Run, scenario string, index int) string {
	return fmt.Sprintf("%s#trial/%d/%s", reportLink(r), index, url.PathEscape(scenario))
}

// trialLink is empty if the run has no report to show the trial in.
func trialLink(r *history.Run, scenario string) string {
	if !r.Report {
		return ""
	}
	return "trial?" + url.Values{"run": {r.Folder}, "id": {scenario}}.Encode()
}

// compareLink may name a scenario, whose trials the page then offers first.
func compareLink(old, now *history.Run, scenario string) string {
	query := url.Values{"old": {old.Folder}, "new": {now.Folder}}
	if scenario != "" {
		query.Set("id", scenario)
	}
	return "compare?" + query.Encode()
}

func formatTime(t time.Time) string { return t.UTC().Format(time.DateTime) }

func formatOrUnknown(value *float64, format func(float64) string) string {
	if value == nil {
		return "unknown"
	}
	return format(*value)
}

func money(cost float64) string {
	switch {
	case cost >= 100:
		return fmt.Sprintf("%.0f", cost)
	case cost >= 1:
		return fmt.Sprintf("%.2f", cost)
	}
	return fmt.Sprintf("%.3g", cost)
}

func millis(ms float64) string {
	switch {
	case ms < 999.5:
		return fmt.Sprintf("%.3g ms", ms)
	case ms < 999_500:
		return fmt.Sprintf("%.3g s", ms/1000)
	}
	return fmt.Sprintf("%.0f s", ms/1000)
}
