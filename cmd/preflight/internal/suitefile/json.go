package suitefile

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A loading is what validate and list both say, in the shape of terraform validate -json.
type loading struct {
	Valid        bool         `json:"valid"`
	ErrorCount   int          `json:"error_count"`
	WarningCount int          `json:"warning_count"`
	Diagnostics  []diagnostic `json:"diagnostics"`
}

type severity string

// A diagnostic quotes no source: in a file that does not parse, nobody knows which values are secret.
type diagnostic struct {
	Severity severity   `json:"severity"`
	Summary  string     `json:"summary"`
	Detail   string     `json:"detail"`
	Range    spec.Range `json:"range,omitzero"`
}

type listedScenario struct {
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	Category    string         `json:"category"`
	Description string         `json:"description,omitempty"`
	Tags        []string       `json:"tags"`
	Matrix      map[string]any `json:"matrix,omitempty"`
	Agent       string         `json:"agent"`
	Expected    []string       `json:"expected"`
	Trials      int            `json:"trials"`
	Skip        string         `json:"skip,omitempty"`
	Range       spec.Range     `json:"range"`
}

// ValidateJSON prints a suite's mistakes, warnings and gaps as one JSON object.
func ValidateJSON(ctx context.Context, out io.Writer, path string, options spec.Options) error {
	suite, loaded, err := load(ctx, path, options)
	if err != nil {
		return err
	}
	gaps := []diagnostic{}
	if loaded.Valid {
		gaps = diagnostics(suite.Gaps())
		record.NewRedactor(suite.HiddenValues()).Struct(&gaps)
	}
	return loaded.print(out, struct {
		loading
		Gaps []diagnostic `json:"gaps"`
	}{loaded, gaps})
}

// ListJSON prints the chosen scenarios, or why there are none, as one JSON object.
func ListJSON(ctx context.Context, out io.Writer, path string, options spec.Options, selection record.Selection) error {
	suite, loaded, err := load(ctx, path, options)
	if err != nil {
		return err
	}
	listed := []listedScenario{}
	if loaded.Valid {
		scenarios, err := engine.Select(suite, selection)
		if err != nil {
			loaded.add(spec.Diagnostics{{Summary: err.Error()}})
		}
		for i, s := range engine.Describe(scenarios, 0) {
			listed = append(listed, listedScenario{
				ID: s.ID, Name: s.Name, Category: s.Category, Description: s.Description, Tags: append([]string{}, s.Tags...),
				Matrix: scenarios[i].Matrix, Agent: s.Agent, Expected: append([]string{}, s.Expected...), Trials: s.Trials, Skip: s.Skip, Range: scenarios[i].Range,
			})
		}
		record.NewRedactor(suite.HiddenValues()).Struct(&listed)
	}
	return loaded.print(out, struct {
		loading
		Scenarios []listedScenario `json:"scenarios"`
	}{loaded, listed})
}

// load fails only if it is interrupted. The suite is nil unless it is valid.
func load(ctx context.Context, path string, options spec.Options) (*spec.Suite, loading, error) {
	suite, err := spec.LoadContext(ctx, path, options)
	loaded := loading{Valid: err == nil, Diagnostics: []diagnostic{}}
	if mistakes, ok := errors.AsType[spec.Diagnostics](err); ok {
		loaded.add(mistakes)
	} else if err != nil {
		return nil, loaded, err
	} else {
		loaded.add(suite.Warnings)
	}
	return suite, loaded, nil
}

func (l *loading) add(found spec.Diagnostics) {
	l.Diagnostics = append(l.Diagnostics, diagnostics(found)...)
	for _, d := range found {
		if d.Warning {
			l.WarningCount++
		} else {
			l.ErrorCount++
		}
	}
}

func diagnostics(found spec.Diagnostics) []diagnostic {
	all := make([]diagnostic, len(found))
	for i, d := range found {
		all[i] = diagnostic{severity(d.Severity()), d.Summary, d.Detail, d.Range}
	}
	return all
}

// print ends the command with a code alone, so that no annotation for CI follows the JSON.
func (l *loading) print(out io.Writer, document any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); err != nil || l.ErrorCount == 0 {
		return err
	}
	return exit.With(exit.Usage, nil)
}
