package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/spec"
)

const maxShards = 1000

type shardFlag engine.Shard

func (s *shardFlag) Type() string { return "shard" }

func (s *shardFlag) String() string {
	if s.Of == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Of)
}

func (s *shardFlag) Set(text string) error {
	index, of, _ := strings.Cut(text, "/")
	s.Index, _ = strconv.Atoi(index)
	s.Of, _ = strconv.Atoi(of)
	if s.Index < 1 || s.Index > s.Of || s.Of > maxShards {
		return fmt.Errorf("write I/N, as in 2/4, with I from 1 to N and N up to %d; add 1 to an index that counts from 0", maxShards)
	}
	return nil
}

type mergeFlags struct {
	suiteFlags
	out, baseline string
	notify        notifyFlags
}

func mergeCommand() *cobra.Command {
	var f mergeFlags
	cmd := &cobra.Command{
		Use:   "merge RUN...",
		Short: "Join the shards of a run, and judge the whole",
		Long: "Join the shards of a run in a new folder, judge the gate on the whole, and exit as run would.\n\n" +
			"A missing or repeated shard, or one of another suite version or agent, exits with 2.\n" +
			"If the gate reads a sensitive variable, give its value again, as the shards do not hold it.",
		Example: "  preflight run --shard 1/2 --out shards/1\n  preflight run --shard 2/2 --out shards/2\n  preflight merge shards/* --out whole",
		RunE:    f.run,
	}
	cmd.Flags().StringVar(&f.out, "out", "", "the whole run's folder `DIR` (default "+runsDir+"/<run id>)")
	cmd.Flags().StringVar(&f.baseline, "baseline", "", "compare with the earlier `RUN` in every report; the exit code stays the gate's")
	f.register(cmd)
	f.notify.register(cmd)
	return cmd
}

func (f *mergeFlags) run(cmd *cobra.Command, args []string) error {
	var shards []*record.Folder
	var err error
	if len(args) == 0 {
		err = errors.New("name the folder of every shard, as in: preflight merge shards/* --out whole")
	}
	for _, name := range args {
		if shard, unread := openRun(name); unread != nil {
			err = errors.Join(err, unread)
		} else {
			shards = append(shards, shard)
		}
	}
	if err == nil {
		err = f.merge(cmd, shards)
	}
	return f.notify.orTell(cmd, err, nil, func() (suite, channel string) {
		if len(shards) == 0 {
			return "a sharded run", ""
		}
		return shards[0].Manifest.Suite, shards[0].Manifest.Channel
	})
}

func (f *mergeFlags) merge(cmd *cobra.Command, shards []*record.Folder) error {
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
		if suite, err = f.suiteOfShard(shards[0]); err != nil {
			return fmt.Errorf("the gate reads a sensitive variable, which the shards do not hold; give it to merge with --var, --var-file or PREFLIGHT_VAR_<NAME>:\n%s", err.Error())
		}
	}
	baseline, err := readBaseline(cmd, f.baseline, &manifest)
	if err != nil {
		return err
	}
	sender, err := f.notify.sender(cmd, manifest.Channel)
	if err != nil {
		return err
	} else if sender != nil {
		defer sender.Close()
	}
	writer, err := createRun(f.out, "", manifest, baseline.Keep)
	if err != nil {
		return err
	}
	if err = engine.Merge(writer, shards); err == nil {
		err = reports.JudgeSensitiveGate(writer.Folder, suite)
	}
	return conclude(cmd, writer, newPrinter(cmd), sender, err)
}

// suiteOfShard loads the suite with the values that the shard ran with: from where it was, or else from the shard's redacted copy.
func (f *mergeFlags) suiteOfShard(shard *record.Folder) (*spec.Suite, error) {
	m, options := &shard.Manifest, f.options()
	options.Values = maps.Clone(m.Provenance.Variables)
	maps.DeleteFunc(options.Values, func(_ string, value any) bool { return isRedacted(value) })
	suite, err := spec.Load(suiteOf(m), options)
	if err != nil || suite.Digest != m.SuiteDigest {
		if slices.ContainsFunc(m.Gate.Asserts, func(a record.GateAssert) bool { return isRedacted(a.Condition) }) {
			return nil, fmt.Errorf("a condition spells such a value out, so merge also needs the suite, unchanged, at %s", m.Path)
		}
		options.Home = m.Provenance.Dir
		suite, err = spec.Load(filepath.Join(shard.Dir, record.SuiteDir), options)
	}
	if err == nil && engine.VariablesDigest(suite) != m.VariablesDigest {
		return nil, errors.New("the variables are not those that the shards ran with")
	}
	return suite, err
}

func isRedacted(value any) bool { return strings.Contains(fmt.Sprint(value), "[redacted:") }
