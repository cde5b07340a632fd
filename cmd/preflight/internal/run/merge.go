package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/digest"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/spec"
)

// A Merge joins the shards of a run, and judges the whole.
type Merge struct {
	Streams       console.Streams
	Shards        []string
	Load          spec.Options // for a gate that reads a sensitive variable
	Location      runs.Location
	Baseline      string
	BaselineGiven bool // even if it is empty
	Notify        digest.Request
}

// Run returns errors as [Run.Run] does.
func (m Merge) Run(ctx context.Context) error {
	var shards []*record.Folder
	var err error
	if len(m.Shards) == 0 {
		err = errors.New("name the folder of every shard, as in: preflight merge shards/* --out whole")
	}
	for _, name := range m.Shards {
		if shard, readErr := runs.Open(name); readErr != nil {
			err = errors.Join(err, readErr)
		} else {
			shards = append(shards, shard)
		}
	}
	if err == nil {
		err = m.merge(ctx, shards)
	}
	notifyNotStarted(ctx, m.Streams, m.Notify, nil, err, func() (suite, channel string) {
		if len(shards) == 0 {
			return "a sharded run", ""
		}
		return shards[0].Manifest.Suite, shards[0].Manifest.Channel
	})
	return err
}

func (m Merge) merge(ctx context.Context, shards []*record.Folder) error {
	manifest, err := engine.Whole(shards)
	if err != nil {
		return err
	}
	for _, shard := range shards {
		// This refuses a damaged shard before anything is written.
		if _, err := reports.Summarize(shard); err != nil {
			return err
		}
	}
	var suite *spec.Suite
	if reports.HasSensitiveGate(&manifest) {
		if suite, err = suiteOfShard(ctx, shards[0], m.Load); err != nil {
			return fmt.Errorf("the gate reads a sensitive variable, which the shards do not hold; give it to merge with --var, --var-file or PREFLIGHT_VAR_<NAME>:\n%s", err.Error())
		}
	}
	baseline, err := readBaseline(m.Baseline, m.BaselineGiven, &manifest)
	if err != nil {
		return err
	}
	sender, err := m.Notify.Sender(ctx, manifest.Channel)
	if err != nil {
		return err
	} else if sender != nil {
		defer sender.Close()
	}
	writer, err := m.Location.Create(manifest, baseline.Keep)
	if err != nil {
		return err
	}
	if err = engine.Merge(writer, shards); err == nil {
		err = reports.JudgeSensitiveGate(writer.Folder, suite)
	}
	return conclude(ctx, m.Streams, writer, m.Streams.GatePrinter(), sender, err)
}

// suiteOfShard loads the suite with the values that the shard ran with: from where it was, or else from the shard's redacted copy.
func suiteOfShard(ctx context.Context, shard *record.Folder, options spec.Options) (*spec.Suite, error) {
	m := &shard.Manifest
	options.Values = keptVariables(m)
	suite, err := spec.LoadContext(ctx, runs.SuitePath(m), options)
	if err != nil || suite.Digest != m.SuiteDigest {
		if slices.ContainsFunc(m.Gate.Asserts, func(a record.GateAssert) bool { return record.IsRedacted(a.Condition) }) {
			return nil, fmt.Errorf("a condition spells such a value out, so merge also needs the suite, unchanged, at %s", m.Path)
		}
		options.Home = m.Provenance.Dir
		suite, err = spec.LoadContext(ctx, filepath.Join(shard.Dir, record.SuiteDir), options)
	}
	if err == nil && engine.VariablesDigest(suite) != m.VariablesDigest {
		return nil, errors.New("the variables are not those that the shards ran with")
	}
	return suite, err
}

func keptVariables(m *record.Manifest) map[string]any {
	values := maps.Clone(m.Provenance.Variables)
	maps.DeleteFunc(values, func(_ string, value any) bool { return record.IsRedacted(value) })
	return values
}
