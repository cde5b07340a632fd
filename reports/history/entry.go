package history

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
)

const longestText = 400 // bytes of a reason, or of a request's arguments

type entry struct {
	stamp, problem string
	run            Run
	waiting        []Approval
	labels         []label
	results        []Result // one for each label
}

func readEntry(runs, folder, stamp string) *entry {
	e := &entry{stamp: stamp, run: Run{Folder: folder}}
	err := e.read(filepath.Join(runs, folder))
	if err == nil {
		return e
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		stamp = "" // read it again next time: an I/O error can go away with no change to the files
	}
	return &entry{stamp: stamp, run: Run{Folder: folder}, problem: err.Error()}
}

// read judges the trials afresh. The folder's report.json will not do: a run that is
// going on or was killed has none, and a resumed one has that of its first part.
func (e *entry) read(dir string) error {
	folder, err := record.Open(dir)
	if err != nil {
		return err
	}
	s, err := reports.Summarize(folder)
	if err != nil {
		return err
	}
	ended, err := endOf(dir)
	if err != nil {
		return err
	}
	e.run.describe(&folder.Manifest)
	e.run.measure(s)
	if info, err := os.Lstat(filepath.Join(dir, record.HTMLReport)); err == nil {
		e.run.Report = info.Mode().IsRegular()
	}
	if e.run.Kind == "" {
		for i := range s.Scenarios {
			scenario := &s.Scenarios[i]
			e.labels = append(e.labels, label{scenario.ID, scenario.Category, scenario.Agent})
			e.results = append(e.results, resultOf(scenario))
		}
	}
	if s.Interrupted {
		e.waiting, err = undecided(dir)
		return err
	}
	e.run.Finished = cmp.Or(ended, s.Started)
	return nil
}

// endOf returns when the last trial ended. A file's own time would not do, since copying a run changes it.
func endOf(dir string) (ended time.Time, err error) {
	type trial struct {
		Started    time.Time
		DurationMS float64 `json:"duration_ms"`
		Processes  []struct {
			EndedMS float64 `json:"ended_ms"`
		}
	}
	for t, err := range record.ReadLog[trial](filepath.Join(dir, record.TrialsFile)) {
		if err != nil {
			return ended, err
		}
		for _, p := range t.Processes {
			t.DurationMS = max(t.DurationMS, p.EndedMS) // which, unlike the duration, includes waiting for people
		}
		end := t.Started.Add(time.Duration(t.DurationMS * float64(time.Millisecond)))
		if end.After(ended) {
			ended = end
		}
	}
	return ended, nil
}

func (r *Run) describe(m *record.Manifest) {
	r.ID, r.Suite, r.Started, r.Replayed, r.Kind = m.RunID, m.Suite, m.Started, m.Replayed, m.Purpose
	r.SuiteDigest, r.VariablesDigest = m.SuiteDigest, m.VariablesDigest
	if m.Schedule != nil {
		r.Schedule = m.Schedule.Name
	}
	if m.Shard != nil {
		r.Kind = fmt.Sprintf("shard %d/%d", m.Shard.Index, m.Shard.Of)
	}
	r.Agents = []Agent{}
	for _, a := range m.Provenance.Agents {
		r.Agents = append(r.Agents, agentOf(a))
	}
}

func (r *Run) measure(s *reports.Summary) {
	r.Verdict, r.Filtered, r.Trials = s.Verdict, s.Filtered, s.Counts.Trials
	if s.Interrupted {
		r.Verdict = Unfinished
	} else if len(s.Reasons) > 0 {
		r.Reason = clip(strings.Join(s.Reasons, " "))
	}
	if s.SignOff != nil {
		r.SignOff, r.Override = s.SignOff.Decision, s.SignOff.Override
	}
	r.MedianMS, r.P95MS = s.Decisions.Get("latency_p50_ms").Value, s.Decisions.Get("latency_p95_ms").Value
	cost, known := 0.0, true
	for i := range s.Scenarios {
		scenario := &s.Scenarios[i]
		r.MissingTrials += scenario.Missing
		if scenario.Missing > 0 {
			r.MissingScenarios++
		} else {
			r.Scenarios.Add(scenario.Verdict)
		}
		if judged := scenario.Passed + scenario.Failed; judged > 0 && scenario.MeanCost == nil {
			known = false
		} else if judged > 0 {
			cost += *scenario.MeanCost * float64(judged)
		}
	}
	if judged := r.Trials.Passed + r.Trials.Failed; known && judged > 0 {
		r.Cost, r.MeanCost = &cost, new(cost/float64(judged))
	}
}

func resultOf(s *reports.Scenario) Result {
	r := Result{Mark: markOf(s), Trials: s.Trials, Passed: s.Passed, Example: 1, Reason: s.Reason, FailedChecks: s.FailedChecks}
	if s.Missing > 0 {
		r.Reason = fmt.Sprintf("%d of %d trials have not finished", s.Missing, s.Trials)
		return r
	}
	if f := s.FirstFailure; f != nil {
		r.Example, r.Reason = max(1, f.Trial), cmp.Or(f.Headline, s.Reason)
	}
	r.Reason = clip(r.Reason)
	if s.Passed+s.Failed > 0 {
		r.MeanMS, r.MeanCost = new(s.MeanMS), s.MeanCost
	}
	return r
}

func clip(text string) string { return prose.Clip(text, longestText) }
