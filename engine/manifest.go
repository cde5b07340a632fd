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

// Manifest describes the plan as a new run of the suite at path. Command is the command line that gives it again.
func (p *Plan) Manifest(path string, command []string) record.Manifest {
	if p.shard.Of > 0 {
		return p.shardManifest(path, command)
	}
	now := time.Now().UTC()
	manifest := record.Manifest{
		Format: record.Format, RunID: NewRunID(now), Started: now,
		Suite: p.config.Suite.Name, Description: p.config.Suite.Description, Path: path,
		SuiteDigest: p.config.Suite.Digest, VariablesDigest: VariablesDigest(p.config.Suite), OtherFiles: p.config.Suite.OtherFiles,
		Seed: p.config.Seed, Selection: p.selection, Replayed: p.config.Replaying(),
		Scenarios: Describe(p.scenarios, p.selection.Trials), Waivers: waivers(p.config.Suite, p.scenarios),
	}
	// A number or a short text has no redaction of its own.
	manifest.Command = slices.Clone(command)
	for i, word := range command {
		if name, _, assigns := strings.Cut(word, "="); assigns && slices.Contains(p.config.Suite.Sensitive, name) {
			manifest.Command[i] = name + "=[redacted:var." + name + "]"
		}
	}
	manifest.SuiteScenarios, manifest.Provenance = len(p.config.Suite.Scenarios), p.provenance()
	p.describeWorld(&manifest)
	p.config.Redactor.Struct(&manifest)
	return manifest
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
