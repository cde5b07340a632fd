package engine

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Manifest describes the plan as a new run of the suite at path. Options may be nil if it is only to be compared.
func (p *Plan) Manifest(path string, options *record.Options) record.Manifest {
	if p.shard.Of > 0 {
		return p.shardManifest(path, options)
	}
	now := time.Now().UTC()
	manifest := record.Manifest{
		Format: record.Format, RunID: NewRunID(now), Started: now,
		Suite: p.config.Suite.Name, Description: p.config.Suite.Description, Path: path,
		SuiteDigest: p.config.Suite.Digest, VariablesDigest: VariablesDigest(p.config.Suite), OtherFiles: p.config.Suite.OtherFiles,
		Seed: p.config.Seed, Selection: p.selection, Replayed: p.config.Replaying(),
		Scenarios: Describe(p.scenarios, p.selection.Trials), Waivers: waivers(p.config.Suite, p.scenarios),
	}
	if options != nil {
		manifest.Options = p.withoutSensitiveValues(*options)
		manifest.Command = manifest.Options.Command(path)
	}
	manifest.SuiteScenarios, manifest.Provenance = len(p.config.Suite.Scenarios), p.provenance()
	manifest.Unselected = p.unselected()
	p.describeWorld(&manifest)
	p.config.Redactor.Struct(&manifest)
	return manifest
}

func (p *Plan) unselected() (left []record.Unselected) {
	selected := make(map[string]bool, len(p.scenarios))
	for _, s := range p.scenarios {
		selected[s.ID] = true
	}
	for _, s := range p.config.Suite.Scenarios {
		if !selected[s.ID] {
			left = append(left, record.Unselected{ID: s.ID, Category: s.Category})
		}
	}
	return left
}

// withoutSensitiveValues hides each such value whole, as a number or a short text has no redaction of its own.
func (p *Plan) withoutSensitiveValues(options record.Options) *record.Options {
	options.Vars, options.VarFiles = slices.Clone(options.Vars), slices.Clone(options.VarFiles)
	for i, assignment := range options.Vars {
		if name, _, _ := strings.Cut(assignment, "="); slices.Contains(p.config.Suite.Sensitive, name) {
			options.Vars[i] = name + "=[redacted:var." + name + "]"
		}
	}
	return &options
}

// VariablesDigest covers the true values of the suite's variables.
func VariablesDigest(suite *spec.Suite) string {
	variables, _ := json.Marshal(suite.Vars)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(variables))
}

// NewRunID returns an id that sorts by time.
func NewRunID(now time.Time) string {
	return now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

// SameAgents reports whether two runs tested the same code.
func SameAgents(a, b *record.Manifest) bool {
	// Older runs have neither digest, and a coordinator need not have the program that its workers run.
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return slices.EqualFunc(a.Provenance.Agents, b.Provenance.Agents, func(a, b record.Agent) bool {
		return a.Commit == b.Commit && slices.Equal(a.Files, b.Files) && agree(a.CodeDigest, b.CodeDigest) && agree(a.ProgramDigest, b.ProgramDigest)
	})
}

func sameTrials(a, b []record.Scenario) bool {
	return slices.EqualFunc(a, b, func(a, b record.Scenario) bool { return a.ID == b.ID && a.Offset == b.Offset && a.Trials == b.Trials })
}
