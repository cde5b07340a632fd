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

var formats = []struct {
	file  string
	write func(io.Writer, *record.Folder, *reports.Summary) error
}{{record.HTMLReport, html.Write}, {record.MarkdownReport, markdown.Write}, {record.JUnitReport, junit.Write}}

// WriteReports summarises the folder and writes every format. The summary is nil only if the folder cannot be read.
func WriteReports(folder *record.Folder) (*reports.Summary, error) {
	summary, err := reports.Summarize(folder)
	if err != nil {
		return nil, err
	}
	err = reports.Write(folder, summary)
	for _, format := range formats {
		err = errors.Join(err, folder.WriteFile(format.file, func(w io.Writer) error { return format.write(w, folder, summary) }))
	}
	return summary, err
}

// ReportFiles returns the names of the files that WriteReports writes.
func ReportFiles() []string {
	names := []string{record.JSONReport}
	for _, format := range formats {
		names = append(names, format.file)
	}
	return names
}
