package diff

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// evidence is what two runs show of one input. The input counts as unchanged only if same has entries and the others have none.
type evidence struct{ changed, doubts, same []string }

func (k evidence) unchanged() bool { return len(k.changed)+len(k.doubts) == 0 && len(k.same) > 0 }

func (k evidence) String() string {
	switch {
	case len(k.changed) > 0:
		return "changed: " + strings.Join(k.changed, "; ")
	case !k.unchanged():
		return "unknown: " + cmp.Or(strings.Join(k.doubts, "; "), "the runs hold no evidence of it")
	}
	return "unchanged: " + strings.Join(k.same, "; ")
}

func (c *comparison) inputs() {
	old, now := c.old, c.now
	suite := evidence{same: []string{"the same digest"}}
	if old.SuiteDigest != now.SuiteDigest {
		suite.changed = []string{cmp.Or(changedFiles(old.Provenance.Sources, now.Provenance.Sources), "its digest")}
	}
	c.note("inputs", "suite", suite.String())
	agent, prompt, sameFiles := c.agents()
	c.note("inputs", "agent", agent.String())
	c.fingerprints(&prompt, "system prompts and tool definitions", func(r *Scenario) []string { return r.Prompts })
	if len(prompt.same) == 0 && sameFiles && agent.unchanged() {
		prompt.same = []string{"the same listed files"}
	} else if len(prompt.same) == 0 && sameFiles {
		prompt.doubts = append(prompt.doubts, "the listed files are the same, but the agent may hold other prompts")
	}
	c.note("inputs", "prompt", prompt.String())
	c.note("inputs", "model", c.model().String())

	if old.VariablesDigest != now.VariablesDigest {
		c.note("inputs", "variables", "changed: "+changedVariables(old.Provenance.Variables, now.Provenance.Variables))
	}
	if old.Seed != now.Seed {
		c.note("inputs", "seed", fmt.Sprintf("changed: %d to %d", old.Seed, now.Seed))
	}
	if old.Replayed != now.Replayed {
		c.note("inputs", "cassettes", "changed: only one of the runs was replayed")
	}
	if was, is := old.Provenance.Version, now.Provenance.Version; was != is {
		c.note("inputs", "preflight", fmt.Sprintf("changed: %s to %s", was, is))
	}
}

// agents also reports whether some agent lists files, and has the same ones in both runs.
func (c *comparison) agents() (agent, prompt evidence, sameFiles bool) {
	before := map[string]record.Agent{}
	for _, a := range c.old.Provenance.Agents {
		before[a.Name] = a
	}
	for _, now := range c.now.Provenance.Agents {
		old, known := before[now.Name]
		delete(before, now.Name)
		if !known && c.old.Filtered {
			agent.doubts = append(agent.doubts, now.Name+" was not in the old run")
			continue
		} else if !known {
			agent.changed = append(agent.changed, now.Name+" is new")
			continue
		}
		agent.compareAgent(old, now)
		if len(old.Files) == 0 || len(now.Files) == 0 {
			continue
		}
		if files := changedFiles(old.Files, now.Files); files != "" {
			prompt.changed = prose.Include(prompt.changed, files)
		} else {
			sameFiles = true
		}
	}
	if !c.now.Filtered {
		for _, name := range slices.Sorted(maps.Keys(before)) {
			agent.changed = append(agent.changed, name+" is gone")
		}
	}
	if len(agent.doubts) == 0 && c.old.VariablesDigest != c.now.VariablesDigest {
		agent.doubts = []string{"the variables changed, and may configure it"}
	} else if len(agent.doubts) == 0 && c.old.SuiteDigest != c.now.SuiteDigest {
		agent.doubts = []string{"the suite changed, and may configure it"}
	}
	return agent, prompt, sameFiles
}

func (k *evidence) compareAgent(old, now record.Agent) {
	if !slices.Equal(old.Command, now.Command) || old.Role != now.Role {
		k.changed = append(k.changed, now.Name+" has another command or role")
	}
	switch {
	case old.Commit == now.Commit && (digestsDiffer(old.CodeDigest, now.CodeDigest) || digestsDiffer(old.ProgramDigest, now.ProgramDigest)):
		k.changed = append(k.changed, now.Name+" has other code"+changedCode(old, now))
	case old.Commit != now.Commit && old.Commit != "" && now.Commit != "":
		k.changed = append(k.changed, fmt.Sprintf("%s went from commit %s to %s", now.Name, commitOf(old), commitOf(now)))
	case len(old.Files) > 0 && len(now.Files) > 0 && !slices.Equal(old.Files, now.Files):
		k.changed = append(k.changed, now.Name+" has other files: "+changedFiles(old.Files, now.Files))
	case old.AlreadyRunning || now.AlreadyRunning:
		k.doubts = append(k.doubts, now.Name+" is a service that was already running")
	case old.Commit == "" || now.Commit == "":
		k.doubts = append(k.doubts, now.Name+" has no git commit")
	case old.Dirty || now.Dirty:
		k.doubts = append(k.doubts, now.Name+" had uncommitted changes")
	default:
		k.same = append(k.same, fmt.Sprintf("%s is at commit %.12s", now.Name, now.Commit))
	}
}

func commitOf(a record.Agent) string {
	if a.Dirty {
		return fmt.Sprintf("%.12s (dirty)", a.Commit)
	}
	return fmt.Sprintf("%.12s", a.Commit)
}

// changedCode names the files that differ between two agents at one commit, if both runs list theirs.
func changedCode(old, now record.Agent) string {
	listed := func(a record.Agent) bool { return len(a.CodeFiles) > 0 || a.CodeDigest == digestOfNoFiles }
	if files := changedFiles(old.CodeFiles, now.CodeFiles); files != "" && listed(old) && listed(now) {
		return " in " + files
	}
	return ""
}

var digestOfNoFiles = fmt.Sprintf("sha256:%x", sha256.Sum256(nil))

func digestsDiffer(a, b string) bool { return a != b && a != "" && b != "" }

func (c *comparison) model() (k evidence) {
	c.fingerprints(&k, "names and settings", func(r *Scenario) []string { return r.Models })
	var was, is []string
	for _, pair := range c.shared {
		was, is = addNames(was, pair[0].ModelNames...), addNames(is, pair[1].ModelNames...)
	}
	if len(was) > 0 && len(is) > 0 && !slices.Equal(was, is) {
		k.changed = []string{strings.Join(was, ", ") + " to " + strings.Join(is, ", ")}
	}
	return k
}

// fingerprints are compared scenario by scenario, so that a filter or a new scenario does not read as a change.
func (c *comparison) fingerprints(k *evidence, what string, of func(*Scenario) []string) {
	same, differ, vary := 0, 0, 0
	for _, pair := range c.shared {
		switch old, now := of(pair[0]), of(pair[1]); {
		case len(old) == 0 || len(now) == 0:
		case slices.Equal(old, now):
			same++
		case slices.ContainsFunc(now, func(f string) bool { return slices.Contains(old, f) }):
			vary++
		default:
			differ++
		}
	}
	switch {
	case differ > 0:
		k.changed = append(k.changed, fmt.Sprintf("%s differ in %d of %s", what, differ, prose.Count(same+differ+vary, "scenario")))
	case vary > 0:
		k.doubts = append(k.doubts, what+" vary from trial to trial")
	case same > 0:
		k.same = append(k.same, "the same "+what)
	}
}

func changedFiles(old, now []record.File) string {
	digests := func(files []record.File) map[string]any {
		byPath := map[string]any{}
		for _, f := range files {
			byPath[f.Path] = f.Digest
		}
		return byPath
	}
	return strings.Join(changedKeys(digests(old), digests(now)), ", ")
}

func changedKeys(old, now map[string]any) []string {
	var names []string
	for _, side := range []map[string]any{old, now} {
		for name := range side {
			if !reflect.DeepEqual(old[name], now[name]) {
				names = prose.Include(names, name)
			}
		}
	}
	return names
}
