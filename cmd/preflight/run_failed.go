package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// newestOne is the value of a bare --failed.
const newestOne = "newest"

// A rerun is what --failed found in an earlier run.
type rerun struct {
	*record.Folder
	unpassed map[string]bool // by id
}

// findFailed reads the run that --failed means, takes up its settings, and returns the suite's path.
func (f *runFlags) findFailed(cmd *cobra.Command, args []string) (path string, err error) {
	name := f.failed
	if name == newestOne && len(args) == 1 {
		if _, notRun := openRun(args[0]); notRun == nil { // written without the equals sign
			name, args = args[0], nil
		}
	}
	var folder *record.Folder
	if name != newestOne {
		folder, err = openRun(name)
	} else if len(args) > 0 || inSuiteFolder() {
		args = []string{pathIn(args)}
		folder, err = newestRunOf(args[0])
	} else {
		folder, err = newestRunOf("")
	}
	if err != nil {
		return pathIn(args), err
	}
	if path = pathIn(args); len(args) == 0 {
		path = suiteOf(&folder.Manifest)
	}
	if purpose := folder.Manifest.Purpose; purpose != "" {
		return path, fmt.Errorf("the purpose of %s was %s; name a plain run", folder.Dir, purpose)
	}
	if m := &folder.Manifest; name != newestOne && !isOf(m, path) {
		if suite, _ := spec.Identify(path, f.options()); suite != m.Suite {
			return path, fmt.Errorf("%s is a run of the suite %q, and this is %q; name a run of this one", folder.Dir, m.Suite, suite)
		}
	}
	summary, err := reports.Summarize(folder)
	if err != nil {
		return path, err
	}
	f.rerun = &rerun{Folder: folder, unpassed: map[string]bool{}}
	for i := range summary.Scenarios {
		if s := &summary.Scenarios[i]; s.Verdict != record.Passed && s.Verdict != record.Skipped {
			f.rerun.unpassed[s.ID] = true
		}
	}
	if len(f.rerun.unpassed) == 0 {
		return path, fmt.Errorf("nothing to rerun: every scenario that ran in %s passed, and its verdict was %s. Drop --failed to judge the suite", folder.Dir, summary.Verdict)
	}
	return path, f.takeUp(cmd, &folder.Manifest)
}

// newestRunOf returns the newest plain run of the suite at path, or of any suite without one.
func newestRunOf(path string) (*record.Folder, error) {
	for _, dir := range knownRuns() {
		folder, err := record.Open(dir)
		if err != nil {
			return nil, fmt.Errorf("%w; name the run, as in --failed=DIR", err)
		}
		// The second test is for a checkout that has moved, with its runs.
		m := &folder.Manifest
		if m.Purpose == "" && (path == "" || isOf(m, path) || !filepath.IsAbs(dir) && filepath.Clean(m.Path) == filepath.Clean(path)) {
			return folder, nil
		}
	}
	return nil, errors.New("there is no earlier run of this suite that was begun in this folder; run it without --failed, or name a run, as in --failed=DIR")
}

// suiteOf returns the path of a run's suite from here.
func suiteOf(run *record.Manifest) string {
	if _, err := os.Stat(run.Provenance.Dir); err != nil || isOf(run, run.Path) {
		return run.Path
	}
	return filepath.Join(run.Provenance.Dir, fileOf(run.Path))
}

// takeUp fills in what the command line leaves out from the earlier one. Without
// its variables or its cassettes, a rerun would be of something else.
func (f *runFlags) takeUp(cmd *cobra.Command, earlier *record.Manifest) error {
	given := cmd.Flags().Changed
	var vars []string
	for words := earlier.Command[min(3, len(earlier.Command)):]; len(words) >= 2; words = words[2:] {
		switch flag, value := strings.TrimPrefix(words[0], "--"), words[1]; {
		case flag == "var" && !given("var-file"):
			name, _, _ := strings.Cut(value, "=")
			if slices.ContainsFunc(f.vars, func(own string) bool { return strings.HasPrefix(own, name+"=") }) {
				continue
			} else if strings.Contains(value, "[redacted:") {
				return fmt.Errorf("the earlier run set the variable %s, whose value it did not keep; give --var %[1]s=VALUE again", name)
			}
			vars = append(vars, value)
		case given(flag):
		case flag == "var-file":
			f.varFiles = append(f.varFiles, value)
		case flag == "trials":
			f.selection.Trials, _ = strconv.Atoi(value)
		case flag == "seed":
			f.seed = earlier.Seed
		case flag == "replay" && !given("record"):
			f.replay = value
		case flag == "approvals":
			f.approvals = value
		}
	}
	f.vars = append(vars, f.vars...)
	return f.check(cmd)
}

// narrow cuts the selection down to what did not pass, and says how this run differs from that one.
func (f *runFlags) narrow(cmd *cobra.Command, suite *spec.Suite) error {
	earlier := &f.rerun.Manifest
	chosen, err := engine.Select(suite, f.selection)
	if err != nil {
		return err
	}
	f.selection = record.Selection{Trials: f.selection.Trials}
	for _, s := range chosen {
		if f.rerun.unpassed[s.ID] {
			f.selection.Only = append(f.selection.Only, s.ID)
		}
	}
	warn := func(format string, args ...any) {
		text := record.NewRedactor(suite.HiddenValues()).String(fmt.Sprintf(format, args...))
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", terminal.Clean(text))
	}
	gone := maps.Clone(f.rerun.unpassed)
	for _, s := range suite.Scenarios {
		delete(gone, s.ID)
	}
	if len(gone) > 0 {
		warn("the suite no longer has %s that did not pass, such as %s", count(len(gone), "scenario"), slices.Min(slices.Collect(maps.Keys(gone))))
	}
	for _, name := range slices.Sorted(maps.Keys(suite.Vars)) {
		if was, had := earlier.Provenance.Variables[name]; had && !strings.Contains(fmt.Sprint(was), "[redacted:") && !reflect.DeepEqual(was, suite.Vars[name]) {
			warn("var.%s is not what it was in the earlier run", name)
		}
	}
	if f.selection.Only == nil {
		return fmt.Errorf("nothing to rerun: none of the scenarios that did not pass in %s is in this suite and selection; drop --failed", f.rerun.Dir)
	}
	fmt.Fprintln(cmd.OutOrStdout(), terminal.Clean(fmt.Sprintf("Rerunning %s that did not pass in %s.", count(len(f.selection.Only), "scenario"), f.rerun.Dir)))
	return nil
}
