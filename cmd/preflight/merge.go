package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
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
	out, baseline string
	notify        notifyFlags
}

func mergeCommand() *cobra.Command {
	var f mergeFlags
	cmd := &cobra.Command{
		Use:   "merge RUN...",
		Short: "Join the shards of a run, and judge the whole",
		Long: "Join the shards of a run in a new folder, judge the gate on the whole, and exit as run would.\n\n" +
			"A missing or repeated shard, or one of another suite version, exits with 2.",
		Example: "  preflight run --shard 1/2 --out shards/1\n  preflight run --shard 2/2 --out shards/2\n  preflight merge shards/* --out whole",
		RunE:    f.run,
	}
	cmd.Flags().StringVar(&f.out, "out", "", "the whole run's folder `DIR` (default "+runsDir+"/<run id>)")
	cmd.Flags().StringVar(&f.baseline, "baseline", "", "compare with the earlier `RUN` in every report; the exit code stays the gate's")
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
	writer, err := createRun(f.out, "", manifest)
	if err != nil {
		return err
	}
	if err = engine.Merge(writer, shards); err == nil && baseline != nil {
		err = baseline.Keep(writer.Folder)
	}
	return conclude(cmd, writer, newPrinter(cmd), sender, err)
}
