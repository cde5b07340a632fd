// Package github speaks to GitHub Actions through its log: it puts annotations
// on the suite's lines, and keeps other text from being read as a command.
package github

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/terminal"
)

const (
	// maxErrors is how many GitHub shows for one step. It drops the rest without a word.
	maxErrors      = 10
	longestMessage = 2000
)

// An Annotation is an error at a line.
type Annotation struct {
	// File is empty for an error with no place.
	File           string
	Line           int
	Title, Message string
	// Dir, if known, is the absolute folder that held File, which may have been named from elsewhere.
	Dir string
}

// Annotations returns the reasons why the run did not pass, most important first. Scenarios that fail alike share one.
func Annotations(s *reports.Summary) []Annotation {
	at := func(source record.Source, title, message string) Annotation {
		return Annotation{File: source.File, Line: source.Line, Title: title, Message: message, Dir: folderOf(s, source.File)}
	}
	var asserts, categories []Annotation
	for _, r := range s.Gate {
		a := at(r.Source, "gate: "+r.Name, r.Message)
		if r.Verdict != record.Passed && r.Condition != "" {
			asserts = append(asserts, a)
		} else if r.Verdict != record.Passed {
			categories = append(categories, a)
		}
	}
	var failed, others []Annotation
	for _, g := range groups(s) {
		message := g.Title()
		if !strings.HasSuffix(message, g.Message) {
			message += "\n" + strings.TrimLeft(strings.TrimPrefix(g.Message, g.Headline), ".; \n")
		}
		if len(g.Scenarios) > 1 {
			message += "\nLikewise in " + prose.Some(g.Scenarios[1:], 3) + "."
		}
		if a := at(g.Source, fmt.Sprintf("%s: %s", g.Scenarios[0], g.Verdict), message); g.Verdict == record.Failed {
			failed = append(failed, a)
		} else {
			others = append(others, a)
		}
	}
	return slices.Concat(asserts, failed, others, categories)
}

// folderOf returns the absolute folder of one of the suite's files, which may have been included from another.
func folderOf(s *reports.Summary, file string) string {
	typed := s.Path
	if strings.EqualFold(filepath.Ext(typed), ".hcl") {
		typed = filepath.Dir(typed)
	}
	if dir, err := filepath.Rel(typed, filepath.Dir(file)); err == nil {
		return filepath.Join(s.Provenance.Dir, dir)
	}
	return s.Provenance.Dir
}

// groups returns the run's causes, and one for each block whose scenarios did not pass with no trial to blame.
func groups(s *reports.Summary) []reports.Cause {
	all, sources := slices.Clone(s.Causes), map[string]record.Source{}
	type kind struct{ name, title string }
	seen := map[kind]int{}
	for i := range s.Scenarios {
		scenario := &s.Scenarios[i]
		sources[scenario.ID] = scenario.Source
		failure := reports.Failure{Verdict: scenario.Verdict, Headline: scenario.Reason, Message: scenario.Reason}
		if first := scenario.FirstFailure; first != nil && first.Verdict == scenario.Verdict {
			failure = *first
		} else if scenario.Verdict == record.Passed || scenario.Verdict == record.Skipped || scenario.Verdict != record.Failed && scenario.Missing > 0 {
			continue // no line is to blame for a run that was cut short
		}
		if failure.Trial > 0 {
			continue
		}
		k := kind{scenario.Name, failure.Title()}
		if _, known := seen[k]; !known {
			seen[k], all = len(all), append(all, reports.Cause{Failure: failure})
		}
		all[seen[k]].Scenarios = append(all[seen[k]].Scenarios, scenario.ID)
	}
	for i := range all {
		all[i].Source = cmp.Or(all[i].Source, sources[all[i].Scenarios[0]])
	}
	return all
}

var (
	inMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	inProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Write prints as many annotations as GitHub shows, with paths from the workspace, and counts the rest.
func Write(w io.Writer, workspace string, annotations []Annotation) {
	for _, a := range annotations[:min(len(annotations), maxErrors)] {
		place := ""
		if a.File != "" {
			place = fmt.Sprintf("file=%s,line=%d,", inProperty.Replace(a.path(workspace)), a.Line)
		}
		fmt.Fprintf(w, "::error %stitle=%s::%s\n", place, inProperty.Replace(clean(a.Title)), inMessage.Replace(clean(a.Message)))
	}
	if rest := len(annotations) - maxErrors; rest > 0 {
		fmt.Fprintf(w, "::notice title=Preflight::%d more are not annotated; see the log and the report.\n", rest)
	}
}

// Notices prints notes on the run as a whole.
func Notices(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintf(w, "::notice title=Preflight::%s\n", inMessage.Replace(clean(note)))
	}
}

func clean(text string) string {
	lines := strings.Split(strings.TrimSpace(prose.Clip(text, longestMessage)), "\n")
	for i := range lines {
		lines[i] = strings.ReplaceAll(terminal.Clean(lines[i]), "##[", "##"+escape('['))
	}
	return strings.Join(lines, "\n")
}

// path returns the file from the workspace, or as it was named if it is not in there.
func (a Annotation) path(workspace string) string {
	file := a.File
	if a.Dir != "" {
		file = filepath.Join(a.Dir, filepath.Base(file))
	}
	if dir, err := filepath.Rel(resolved(workspace), resolved(filepath.Dir(file))); err == nil && filepath.IsLocal(dir) {
		return filepath.ToSlash(filepath.Join(dir, filepath.Base(file)))
	}
	return filepath.ToSlash(a.File)
}

func resolved(dir string) string {
	dir, _ = filepath.Abs(dir)
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		return real
	}
	return dir
}
