package runs

import (
	"errors"
	"io"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/html"
	"github.com/preflight/preflight/reports/junit"
	"github.com/preflight/preflight/reports/markdown"
)

type format struct {
	file  string
	write func(io.Writer, *record.Folder, *reports.Summary) error
}

var formats = []format{{record.HTMLReport, html.Write}, {record.MarkdownReport, markdown.Write}, {record.JUnitReport, junit.Write}}

// WriteReports summarises the folder and writes every format. The summary is nil only if the folder cannot be read.
func WriteReports(folder *record.Folder) (*reports.Summary, error) {
	summary, err := reports.Summarize(folder)
	if err != nil {
		return nil, err
	}
	write := func(f format) error {
		return folder.WriteFile(f.file, func(w io.Writer) error { return f.write(w, folder, summary) })
	}
	// The page takes as long as all the rest (BenchmarkScenarios). No format changes the summary.
	page := make(chan error, 1)
	go func() { page <- write(formats[0]) }()
	err = reports.Write(folder, summary)
	for _, f := range formats[1:] {
		err = errors.Join(err, write(f))
	}
	return summary, errors.Join(err, <-page)
}

// ReportFiles returns the names of the files that WriteReports writes.
func ReportFiles() []string {
	names := []string{record.JSONReport}
	for _, format := range formats {
		names = append(names, format.file)
	}
	return names
}
