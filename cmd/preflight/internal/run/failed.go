package run

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/cmd/preflight/internal/suitefile"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// Newest, as [Run.Failed], means the newest run of the suite.
const Newest = "newest"

type rerun struct {
	folder   *record.Folder
	unpassed map[string]bool // by id
}

// findFailed reads the run that --failed means, and takes from it the options that were not given.
func (r *Run) findFailed() error {
	folder, err := r.openFailed()
	if err != nil {
		return err
	}
	m := &folder.Manifest
	r.Path = cmp.Or(r.Path, runs.SuitePath(m))
	if m.Purpose != "" {
		return fmt.Errorf("the purpose of %s was %s; name a plain run", folder.Dir, m.Purpose)
	}
	if r.Failed != Newest && !runs.IsOf(m, r.Path) {
		if suite, _ := spec.Identify(r.Path, r.Load); suite != m.Suite {
			return fmt.Errorf("%s is a run of the suite %q, and this is %q; name a run of this one", folder.Dir, m.Suite, suite)
		}
	}
	summary, err := reports.Summarize(folder)
	if err != nil {
		return err
	}
	r.rerun = &rerun{folder: folder, unpassed: map[string]bool{}}
	for i := range summary.Scenarios {
		if s := &summary.Scenarios[i]; s.Verdict != record.Passed && s.Verdict != record.Skipped {
			r.rerun.unpassed[s.ID] = true
		}
	}
	if len(r.rerun.unpassed) == 0 {
		return fmt.Errorf("nothing to rerun: every scenario that ran in %s passed, and its verdict was %s. Drop --failed to judge the suite", folder.Dir, summary.Verdict)
	}
	return r.inherit(m.Options)
}

func (r *Run) openFailed() (*record.Folder, error) {
	if r.Failed != Newest {
		return runs.Open(r.Failed)
	}
	if r.Path != "" {
		if folder, err := runs.Open(r.Path); err == nil { // --failed RUN, without the equals sign
			r.Failed, r.Path = r.Path, ""
			return folder, nil
		}
	} else if suitefile.InWorkingDir() {
		r.Path = "."
	}
	return runs.NewestOf(r.Path)
}

// inherit fills in the options that were not given. With other variables or cassettes, a rerun would test something else.
func (r *Run) inherit(earlier *record.Options) error {
	if len(r.Load.VarFiles) == 0 {
		var vars []string
		for _, assignment := range earlier.Vars {
			name, _, _ := strings.Cut(assignment, "=")
			if slices.ContainsFunc(r.Load.Vars, func(own string) bool { return strings.HasPrefix(own, name+"=") }) {
				continue
			} else if record.IsRedacted(assignment) {
				return fmt.Errorf("the earlier run set the variable %s, whose value it did not keep; give --var %[1]s=VALUE again", name)
			}
			vars = append(vars, assignment)
		}
		r.Load.Vars, r.Load.VarFiles = append(vars, r.Load.Vars...), earlier.VarFiles
	}
	if !r.Given["trials"] {
		r.Selection.Trials = earlier.Trials
	}
	if !r.Given["seed"] {
		r.Seed = earlier.Seed
	}
	if !r.Given["replay"] && !r.Given["record"] {
		r.Replay = earlier.Replay
	}
	if !r.Given["approvals"] {
		r.Approvals = earlier.Approvals
	}
	return r.check()
}

// selectFailed cuts the selection down to what did not pass, and says how this run differs from that one.
func (r *Run) selectFailed(suite *spec.Suite) error {
	earlier := &r.rerun.folder.Manifest
	chosen, err := engine.Select(suite, r.Selection)
	if err != nil {
		return err
	}
	r.Selection = record.Selection{Trials: r.Selection.Trials}
	for _, s := range chosen {
		if r.rerun.unpassed[s.ID] {
			r.Selection.Only = append(r.Selection.Only, s.ID)
		}
	}
	warn := func(format string, args ...any) {
		r.Streams.Warn(record.NewRedactor(suite.HiddenValues()).String(fmt.Sprintf(format, args...)))
	}
	gone := maps.Clone(r.rerun.unpassed)
	for _, s := range suite.Scenarios {
		delete(gone, s.ID)
	}
	if len(gone) > 0 {
		warn("the suite no longer has %s that did not pass, such as %s", console.Count(len(gone), "scenario"), slices.Min(slices.Collect(maps.Keys(gone))))
	}
	for _, name := range slices.Sorted(maps.Keys(suite.Vars)) {
		if was, had := earlier.Provenance.Variables[name]; had && !record.IsRedacted(was) && !reflect.DeepEqual(was, suite.Vars[name]) {
			warn("var.%s is not what it was in the earlier run", name)
		}
	}
	if r.Selection.Only == nil {
		return fmt.Errorf("nothing to rerun: none of the scenarios that did not pass in %s is in this suite and selection; drop --failed", r.rerun.folder.Dir)
	}
	fmt.Fprintln(r.Streams.Out, terminal.Clean(fmt.Sprintf("Rerunning %s that did not pass in %s.", console.Count(len(r.Selection.Only), "scenario"), r.rerun.folder.Dir)))
	return nil
}
