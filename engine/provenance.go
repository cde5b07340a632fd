package engine

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// version is set by the linker in "make dist".
var version string

// Version returns Preflight's version as a release or the Go tool stamped it.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (p *Plan) provenance() record.Provenance {
	origin := record.Provenance{Version: Version(), Dir: p.suite.Dir, Variables: maps.Clone(p.suite.Vars)}
	for _, name := range p.suite.Sensitive {
		origin.Variables[name] = "[redacted:var." + name + "]" // whole, as a number or a short text has no redaction of its own
	}
	for _, name := range slices.Sorted(maps.Keys(p.suite.Files)) {
		origin.Sources = append(origin.Sources, record.File{Path: name, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(p.suite.Files[name])))})
	}
	for _, a := range p.agents() {
		dir := agent.BuildCommand(p.suite, a, nil).Dir
		described := record.Agent{Name: a.Name, Role: a.Role, Command: a.Command}
		described.Commit, described.Dirty = checkout(dir)
		for _, path := range a.Files {
			// The loader saw the file a moment ago. One that has gone since gets a digest that matches nothing.
			digest, _ := record.Digest(filepath.Join(p.suite.Dir, path))
			described.Files = append(described.Files, record.File{Path: filepath.ToSlash(path), Digest: digest})
		}
		origin.Agents = append(origin.Agents, described)
	}
	return origin
}

// checkout returns the commit that dir is at, and whether anything differs from it, run folders apart.
func checkout(dir string) (commit string, dirty bool) {
	status, err := exec.Command("git", "--no-optional-locks", "-C", dir, "status", "--porcelain=v2", "--branch", "--", ":/", ":(top,exclude,glob)**/.preflight/**").Output()
	if err != nil {
		return "", false
	}
	for line := range strings.Lines(string(status)) {
		if id, ok := strings.CutPrefix(line, "# branch.oid "); ok && !strings.HasPrefix(id, "(") {
			commit = strings.TrimSpace(id)
		}
		dirty = dirty || !strings.HasPrefix(line, "#")
	}
	return commit, dirty
}

// keepSources copies the suite's files into the run's folder, redacted.
func (p *Plan) keepSources(folder *record.Folder) error {
	for name, text := range p.suite.Files {
		kept := filepath.Join(record.SuiteDir, spec.CopiedAs(p.redactor.String(name)))
		if err := os.MkdirAll(filepath.Dir(filepath.Join(folder.Dir, kept)), 0o777); err != nil {
			return err
		}
		if err := folder.WriteFile(kept, func(w io.Writer) error { _, err := io.WriteString(w, p.redactor.String(text)); return err }); err != nil {
			return err
		}
	}
	return nil
}

// describeWorld adds the suite's tools, policies and gate to the manifest.
func (p *Plan) describeWorld(m *record.Manifest) {
	agents := p.agents()
	for _, tool := range p.suite.Tools {
		described := record.Tool{
			Name: tool.Name, Effect: string(tool.Effect), Signal: string(tool.Signal), Real: tool.Real(),
			Policies: p.suite.Guards(tool.Name), ReconcileWith: tool.ReconcileWith, CompensateWith: tool.CompensateWith,
		}
		for _, a := range agents {
			if tool.Allows(a.Role) {
				described.GrantedTo = append(described.GrantedTo, a.Name)
			}
		}
		m.Tools = append(m.Tools, described)
	}
	for _, policy := range p.suite.Policies {
		m.Policies = append(m.Policies, record.Policy{Name: policy.Name, Action: string(policy.Action), Description: policy.Description, Source: record.Source(policy.Source)})
	}
	if p.suite.Slack != nil {
		m.Channel = p.suite.Slack.Channel
	}
	if p.suite.Gate != nil {
		m.Gate = describeGate(p.suite.Gate, p.suite.Slack)
	}
}

func describeGate(gate *spec.Gate, slack *spec.Slack) *record.Gate {
	described := &record.Gate{Categories: gate.Categories, Quorum: gate.Quorum, Source: record.Source(gate.Source)}
	for _, a := range gate.Asserts {
		described.Asserts = append(described.Asserts, record.GateAssert{Name: a.Name, Condition: a.Condition.Text, Message: a.Message, Source: record.Source(a.Condition.Source)})
	}
	for _, r := range gate.Roles {
		described.Roles = append(described.Roles, record.Role{Name: r.Name, SlackUsers: r.SlackUsers, SlackEmails: r.SlackEmails, SlackGroups: r.SlackGroups, Channel: r.Channel})
	}
	if slack != nil {
		described.Channel, described.Mode, described.Listen = slack.Channel, slack.Mode, slack.Listen
	}
	return described
}
