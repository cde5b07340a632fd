// Package html writes report.html: one page that needs no network. The summary
// is plain HTML. The matrix and the trials are JSON, which a script draws on demand.
package html

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

// pageBudget is the bytes that the summary, the matrix and the trials share.
const pageBudget = 9_000_000

//go:embed assets
var assets embed.FS

// Write renders the run.
func Write(w io.Writer, folder *record.Folder, s *reports.Summary) error {
	templates, err := template.New("").Funcs(functions).ParseFS(assets, "assets/*.html")
	if err != nil {
		return err
	}
	var summary strings.Builder
	if err := templates.ExecuteTemplate(&summary, "summary.html", newView(s)); err != nil {
		return err
	}
	// The whole of it is made visible at once, so that no field can be forgotten.
	body := visible(summary.String())
	matrix, err := newMatrix(s)
	if err != nil {
		return err
	}
	trials, err := chooseTrials(folder, s, matrix, pageBudget-len(body)-matrix.size)
	if err != nil {
		return err
	}
	style, script := asset("report.css"), asset("dom.js", "timeline.js", "trial.js", "matrix.js", "main.js")
	return templates.ExecuteTemplate(w, "page.html", map[string]any{
		"Title": visible(fmt.Sprintf("%s: %s", s.Suite, cmp.Or(s.Headline, string(s.Verdict)))),
		"Policy": fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
			hash(style), hash(script)),
		"Style": template.CSS(style), "Script": template.JS(script), "Summary": template.HTML(body),
		"Matrix": matrix, "Trials": template.JS(strings.Join(trials.lines, "\n")), // json.Marshal has escaped every <
		"Kept": len(trials.lines), "Total": s.Counts.Trials.Total,
		"PassedLeft": s.Counts.Trials.Passed - trials.passed,
		"OthersLeft": s.Counts.Trials.Total - s.Counts.Trials.Passed - (len(trials.lines) - trials.passed),
	})
}

// asset joins embedded files. A browser hashes them with LF, whatever the checkout has.
func asset(names ...string) string {
	var all []byte
	for _, name := range names {
		data, _ := assets.ReadFile("assets/" + name)
		all = append(all, data...)
	}
	return strings.ReplaceAll(string(all), "\r", "")
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
