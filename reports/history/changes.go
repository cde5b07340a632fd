package history

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/record"
)

// An Agent is the version of one that a run tested.
type Agent struct {
	Name        string `json:"name"`
	Commit      string `json:"commit,omitempty"`
	Dirty       bool   `json:"dirty,omitempty"`
	FilesDigest string `json:"files_digest"`
	// CodeDigest and ProgramDigest are as in [record.Agent]. CommandDigest covers the command and the role.
	CodeDigest    string `json:"code_digest,omitempty"`
	ProgramDigest string `json:"program_digest,omitempty"`
	CommandDigest string `json:"command_digest,omitempty"`
}

// Short returns the commit for people, or nothing if it is not known.
func (a Agent) Short() string {
	if a.Commit != "" && a.Dirty {
		return fmt.Sprintf("%.7s (dirty)", a.Commit)
	}
	return fmt.Sprintf("%.7s", a.Commit)
}

func agentOf(a record.Agent) Agent {
	digest := func(value any) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%q", value))) }
	return Agent{
		Name: a.Name, Commit: a.Commit, Dirty: a.Dirty, FilesDigest: digest(a.Files),
		CodeDigest: a.CodeDigest, ProgramDigest: a.ProgramDigest, CommandDigest: digest(append([]string{a.Role}, a.Command...)),
	}
}

// differsFrom reports whether the records show a difference. A commit or digest that either lacks shows none.
func (a Agent) differsFrom(b Agent) bool {
	differ := func(x, y string) bool { return x != y && x != "" && y != "" }
	return differ(a.Commit, b.Commit) || differ(a.FilesDigest, b.FilesDigest) || differ(a.CommandDigest, b.CommandDigest) ||
		a.Commit == b.Commit && (differ(a.CodeDigest, b.CodeDigest) || differ(a.ProgramDigest, b.ProgramDigest))
}

// pinned reports whether the record says exactly what ran. Digests do not, as they cover only files that look like sources.
func (a Agent) pinned() bool { return a.Commit != "" && !a.Dirty }

// Changes are how the inputs of two runs differ.
type Changes struct {
	// Changed names which of "agent", "suite" and "variables" are known to differ.
	Changed []string `json:"changed"`
	// AgentUnknown says that the records show neither that the agent changed nor that it did not.
	AgentUnknown bool `json:"agent_unknown,omitempty"`
}

func (c Changes) none() bool { return len(c.Changed) == 0 && !c.AgentUnknown }

func (r *Run) changesSince(earlier *Run) Changes {
	shared, differ, pinned := 0, false, true
	for _, now := range r.Agents {
		if i := slices.IndexFunc(earlier.Agents, func(a Agent) bool { return a.Name == now.Name }); i >= 0 {
			shared++
			differ = differ || now.differsFrom(earlier.Agents[i])
			pinned = pinned && now.pinned() && earlier.Agents[i].pinned()
		}
	}
	c := Changes{Changed: []string{}}
	// A filtered run records only the agents that it needed.
	if differ || shared < len(r.Agents) && !earlier.Filtered || shared < len(earlier.Agents) && !r.Filtered {
		c.Changed = append(c.Changed, "agent")
	} else {
		c.AgentUnknown = shared == 0 || !pinned
	}
	if r.SuiteDigest != earlier.SuiteDigest {
		c.Changed = append(c.Changed, "suite")
	}
	if r.VariablesDigest != earlier.VariablesDigest {
		c.Changed = append(c.Changed, "variables")
	}
	return c
}
