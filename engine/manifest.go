package engine

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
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
		Format: record.Format, RunID: newRunID(now), Started: now,
		Suite: p.suite.Name, Description: p.suite.Description, Path: path,
		SuiteDigest: p.suite.Digest, VariablesDigest: VariablesDigest(p.suite), OtherFiles: p.suite.OtherFiles,
		Seed: p.seed, Selection: p.selection, Replayed: p.replaying(),
		Scenarios: Describe(p.scenarios, p.selection.Trials), Waivers: waivers(p.suite, p.scenarios),
	}
	// A number or a short text has no redaction of its own.
	manifest.Command = slices.Clone(command)
	for i, word := range command {
		if name, _, assigns := strings.Cut(word, "="); assigns && slices.Contains(p.suite.Sensitive, name) {
			manifest.Command[i] = name + "=[redacted:var." + name + "]"
		}
	}
	manifest.SuiteScenarios, manifest.Provenance = len(p.suite.Scenarios), p.provenance()
	p.describeWorld(&manifest)
	p.redactor.Struct(&manifest)
	return manifest
}

// VariablesDigest covers the true values of the suite's variables.
func VariablesDigest(suite *spec.Suite) string {
	variables, _ := json.Marshal(suite.Vars)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(variables))
}

func newRunID(now time.Time) string {
	return now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

// Resumes returns an error that says what changed, unless the plan is that of the earlier run.
func (p *Plan) Resumes(earlier *record.Manifest) error {
	now := p.Manifest("", nil)
	switch {
	case earlier.Purpose != "":
		return fmt.Errorf("only a plain run can be resumed, and its purpose was %s", earlier.Purpose)
	case earlier.Merged != nil:
		return errors.New("it was merged from shards, so resume those and merge them again")
	case now.SuiteDigest != earlier.SuiteDigest || len(now.OtherFiles) > len(earlier.OtherFiles):
		return errors.New("the suite has changed since it began")
	case now.VariablesDigest != earlier.VariablesDigest:
		return errors.New("the variables are not those that it began with")
	case now.Replayed != earlier.Replayed:
		return errors.New("it cannot be part replayed and part real")
	case !sameAgents(&now, earlier):
		return errors.New("the agent's code, commit or listed files have changed, and one report cannot vouch for two agents")
	case now.Seed != earlier.Seed:
		return fmt.Errorf("the seed was %d", earlier.Seed)
	case (now.Shard == nil) != (earlier.Shard == nil) || now.Shard != nil && (now.Shard.Index != earlier.Shard.Index || now.Shard.Of != earlier.Shard.Of):
		return errors.New("the shard is not the one that it began with")
	case !sameTrials(now.Scenarios, earlier.Scenarios):
		return errors.New("the selection of scenarios or trials is not the one that it began with")
	}
	return nil
}

func sameAgents(a, b *record.Manifest) bool {
	// Older runs have neither digest, and a coordinator need not have the program that its workers run.
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return slices.EqualFunc(a.Provenance.Agents, b.Provenance.Agents, func(a, b record.Agent) bool {
		return a.Commit == b.Commit && slices.Equal(a.Files, b.Files) && agree(a.CodeDigest, b.CodeDigest) && agree(a.ProgramDigest, b.ProgramDigest)
	})
}

func sameTrials(a, b []record.Scenario) bool {
	return slices.EqualFunc(a, b, func(a, b record.Scenario) bool { return a.ID == b.ID && a.Offset == b.Offset && a.Trials == b.Trials })
}
