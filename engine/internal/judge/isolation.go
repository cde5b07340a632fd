package judge

import (
	"errors"
	"slices"

	"github.com/preflight/preflight/engine/record"
)

var errFilesUnknown = errors.New("changed files are known only under full isolation; preflight doctor says how to get it")

func (t *trial) files() []any {
	files := make([]any, len(t.Files))
	for i, file := range t.Files {
		files[i] = map[string]any{"path": file.Path, "change": file.Change}
	}
	return files
}

// explainRefusedWrite adds the likely cause to the first failure, which every report shows.
func (t *trial) explainRefusedWrite(findings []record.Finding) {
	if i := slices.IndexFunc(findings, record.Finding.Counts); i >= 0 && t.RefusedWrite != "" {
		advise(&findings[i], ". "+t.RefusedWrite)
	}
}
