package engine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime/debug"
	"slices"

	"github.com/preflight/preflight/engine/internal/checkout"
	"github.com/preflight/preflight/engine/internal/process"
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
	origin := record.Provenance{Version: Version(), Dir: p.config.Suite.Dir, Variables: maps.Clone(p.config.Suite.Vars)}
	for _, name := range p.config.Suite.Sensitive {
		origin.Variables[name] = "[redacted:var." + name + "]" // whole, as a number or a short text has no redaction of its own
	}
	for _, name := range slices.Sorted(maps.Keys(p.config.Suite.Files)) {
		origin.Sources = append(origin.Sources, record.File{Path: name, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(p.config.Suite.Files[name])))})
	}
	for _, a := range p.Agents() {
		code := p.inspect(a)
		described := record.Agent{
			Name: a.Name, Role: a.Role, Command: a.Command, AlreadyRunning: p.host(a).AlreadyRunning(),
			Commit: code.Commit, Dirty: code.Dirty, Outside: code.Outside, CodeDigest: code.Digest, CodeFiles: code.Files, ProgramDigest: code.ProgramDigest,
		}
		for _, path := range a.Files {
			// The loader saw the file a moment ago. One that has gone since gets a digest that matches nothing.
			digest, _ := record.Digest(filepath.Join(p.config.Suite.Dir, path))
			described.Files = append(described.Files, record.File{Path: filepath.ToSlash(path), Digest: digest})
		}
		origin.Agents = append(origin.Agents, described)
	}
	return origin
}

// host returns the agent whose process runs this one.
func (p *Plan) host(a *spec.Agent) *spec.Agent { return cmp.Or(p.config.Suite.Agents[a.PartOf], a) }

// inspect knows nothing of a service that is already running, since no checkout says what that is.
func (p *Plan) inspect(a *spec.Agent) checkout.State {
	host := p.host(a)
	if host.AlreadyRunning() {
		return checkout.State{}
	}
	started := checkout.Agent{Dir: process.BuildCommand(p.config.Suite, host, nil).Dir, Command: host.Command, Build: host.Build, Path: p.config.Shell["PATH"]}
	if path := host.Env["PATH"]; path != nil {
		started.Path = *path
	}
	if modules := host.Env["PYTHONPATH"]; modules != nil {
		started.Files = filepath.SplitList(*modules)
	}
	for _, path := range a.Files {
		started.Files = append(started.Files, filepath.Join(p.config.Suite.Dir, path))
	}
	return checkout.Inspect(started)
}

// NoteResumed marks the agents whose checkouts have gained changes since the run began.
func (p *Plan) NoteResumed(folder *record.Writer) error {
	return p.markDirty(folder, func(now checkout.State) bool { return now.Dirty })
}

// NoteEdits marks the agents that were edited while the trials ran. New files do not count, as agents write those.
func (p *Plan) NoteEdits(folder *record.Writer) error {
	return p.markDirty(folder, func(now checkout.State) bool { return now.Edited })
}

func (p *Plan) markDirty(folder *record.Writer, changed func(checkout.State) bool) error {
	agents, marked := slices.Clone(folder.Manifest.Provenance.Agents), false
	for i := range agents {
		if was, a := &agents[i], p.config.Suite.Agents[agents[i].Name]; a != nil && was.Commit != "" && !was.Dirty {
			now := p.inspect(a)
			was.Dirty = now.Commit != was.Commit || changed(now)
			marked = marked || was.Dirty
		}
	}
	if !marked {
		return nil
	}
	return folder.Amend(agents)
}

// keepSources copies the suite's files into the run's folder, redacted.
func (p *Plan) keepSources(folder *record.Folder) error {
	for name, text := range p.config.Suite.Files {
		if err := folder.WriteSource(spec.CopiedAs(p.config.Redactor.String(name)), p.config.Redactor.Source(text)); err != nil {
			return err
		}
	}
	return nil
}

// describeWorld adds the suite's tools, policies and gate to the manifest.
func (p *Plan) describeWorld(m *record.Manifest) {
	agents := p.Agents()
	for _, tool := range p.config.Suite.Tools {
		described := record.Tool{
			Name: tool.Name, Effect: string(tool.Effect), Signal: string(tool.Signal), Real: tool.Real(),
			Policies: p.config.Suite.Guards(tool.Name), ReconcileWith: tool.ReconcileWith, CompensateWith: tool.CompensateWith,
		}
		for _, a := range agents {
			if tool.Allows(a.Role) {
				described.GrantedTo = append(described.GrantedTo, a.Name)
			}
		}
		m.Tools = append(m.Tools, described)
	}
	for _, policy := range p.config.Suite.Policies {
		m.Policies = append(m.Policies, record.Policy{Name: policy.Name, Action: string(policy.Action), Description: policy.Description, Source: record.Source(policy.Source)})
	}
	if p.config.Suite.Slack != nil {
		m.Channel = p.config.Suite.Slack.Channel
	}
	if p.config.Suite.Gate != nil {
		m.Gate = describeGate(p.config.Suite.Gate, p.config.Suite.Slack)
		for i := range m.Gate.Asserts {
			m.Gate.Asserts[i].Sensitive = p.readsRedacted(m.Gate.Asserts[i].Condition)
		}
	}
}

// variableUse matches var.NAME, or var alone, which may stand for any variable.
var variableUse = regexp.MustCompile(`\bvar\b(?:\.(\w+))?`)

// readsRedacted reports whether redaction would change the condition, or a variable that it reads.
func (p *Plan) readsRedacted(condition string) bool {
	for _, use := range variableUse.FindAllStringSubmatch(condition, -1) {
		for name, value := range p.config.Suite.Vars {
			if (use[1] == "" || use[1] == name) && (slices.Contains(p.config.Suite.Sensitive, name) || !reflect.DeepEqual(p.config.Redactor.Value(value), value)) {
				return true
			}
		}
	}
	return p.config.Redactor.String(condition) != condition
}

func describeGate(gate *spec.Gate, slack *spec.Slack) *record.Gate {
	described := &record.Gate{Categories: gate.Categories, Quorum: gate.Quorum, Source: record.Source(gate.Source)}
	for _, a := range gate.Asserts {
		described.Asserts = append(described.Asserts, record.GateAssert{Name: a.Name, Condition: a.Condition.Text, Message: a.Message, Source: record.Source(a.Condition.Source)})
	}
	for _, r := range gate.Roles {
		described.Roles = append(described.Roles, record.Role{
			Name: r.Name, SlackUsers: r.SlackUsers, SlackEmails: r.SlackEmails, SlackGroups: r.SlackGroups, PublicKeys: r.PublicKeys, Channel: r.Channel,
		})
	}
	if slack != nil {
		described.Channel, described.Mode, described.Listen = slack.Channel, slack.Mode, slack.Listen
	}
	return described
}
