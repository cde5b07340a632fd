// Package html writes report.html.
package html

import (
	"io"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

// File is the report's name in a run's folder.
const File = "report.html"

// Write renders the run.
func Write(w io.Writer, folder *record.Folder, s *reports.Summary) error { return nil }
