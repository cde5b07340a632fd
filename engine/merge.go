package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

// Whole returns the manifest of the run that the shards make up, or an error unless they are exactly its shards.
func Whole(shards []*record.Folder) (record.Manifest, error) {
	first, byIndex := shards[0], map[int]*record.Folder{}
	for _, folder := range shards {
		shard := folder.Manifest.Shard
		if shard == nil {
			return record.Manifest{}, fmt.Errorf("%s is not a shard; merge takes the folders of runs made with --shard I/N", folder.Dir)
		}
		if err := sameWhole(&first.Manifest, &folder.Manifest); err != nil {
			return record.Manifest{}, fmt.Errorf("%s and %s are not shards of one run: %w. Run every shard from one checkout, with the same flags", first.Dir, folder.Dir, err)
		}
		if twin := byIndex[shard.Index]; twin != nil {
			return record.Manifest{}, fmt.Errorf("shard %d/%d is given twice, as %s and %s; name each once", shard.Index, shard.Of, twin.Dir, folder.Dir)
		}
		byIndex[shard.Index] = folder
	}
	whole := first.Manifest
	whole.Scenarios, whole.Shard = whole.Shard.Whole, nil
	var missing []string
	for index := 1; index <= first.Manifest.Shard.Of; index++ {
		folder := byIndex[index]
		if folder == nil {
			missing = append(missing, strconv.Itoa(index))
			continue
		}
		whole.Merged = append(whole.Merged, folder.Manifest.RunID)
		if folder.Manifest.Started.Before(whole.Started) {
			whole.Started = folder.Manifest.Started
		}
	}
	if missing != nil {
		return record.Manifest{}, fmt.Errorf("of %d shards, these are missing: %s. Run them, and name every shard's folder", first.Manifest.Shard.Of, strings.Join(missing, ", "))
	}
	whole.Provenance.Agents = slices.Clone(whole.Provenance.Agents)
	for _, folder := range shards {
		for i, agent := range folder.Manifest.Provenance.Agents {
			whole.Provenance.Agents[i].Dirty = whole.Provenance.Agents[i].Dirty || agent.Dirty
		}
	}
	whole.RunID = NewRunID(whole.Started)
	return whole, nil
}

func sameWhole(a, b *record.Manifest) error {
	switch {
	case a.SuiteDigest != b.SuiteDigest || !slices.Equal(a.OtherFiles, b.OtherFiles):
		return errors.New("they ran different versions of the suite")
	case a.Shard.Of != b.Shard.Of:
		return fmt.Errorf("one is of %d shards and the other of %d", a.Shard.Of, b.Shard.Of)
	case a.VariablesDigest != b.VariablesDigest:
		return errors.New("their variables differ")
	case a.Seed != b.Seed:
		return fmt.Errorf("their seeds are %d and %d", a.Seed, b.Seed)
	case a.Replayed != b.Replayed:
		return errors.New("only one was replayed from cassettes")
	case !sameTrials(a.Shard.Whole, b.Shard.Whole):
		return errors.New("their selections of scenarios or trials differ")
	case !SameAgents(a, b):
		return errors.New("the agent's code, commit or listed files differ")
	case a.Provenance.Version != b.Provenance.Version:
		return fmt.Errorf("they were judged by Preflight %s and %s", a.Provenance.Version, b.Provenance.Version)
	}
	return nil
}

// Merge fills the folder of a [Whole] with what its shards hold.
func Merge(whole *record.Writer, shards []*record.Folder) error {
	shards = slices.SortedFunc(slices.Values(shards), func(a, b *record.Folder) int { return cmp.Compare(a.Manifest.Shard.Index, b.Manifest.Shard.Index) })
	if err := copySources(whole.Folder, shards[0]); err != nil {
		return fmt.Errorf("cannot copy the suite from %s: %w", shards[0].Dir, err)
	}
	if err := copyApprovals(whole.Folder, shards); err != nil {
		return err
	}
	// The trials come last, so that a merge which is cut short never reads as a whole run.
	for _, shard := range shards {
		if err := copyTrials(shard.Parked(), whole.Park); err != nil {
			return err
		}
	}
	for _, shard := range shards {
		if err := copyTrials(shard.Trials(), whole.Append); err != nil {
			return err
		}
	}
	return nil
}

func copyTrials(trials iter.Seq2[*record.Trial, error], store func(*record.Trial) error) error {
	for trial, err := range trials {
		if err == nil {
			err = store(trial)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyApprovals(whole *record.Folder, shards []*record.Folder) error {
	return whole.WriteFile(record.ApprovalsFile, func(w io.Writer) error {
		for _, shard := range shards {
			for entry, err := range record.ReadLog[json.RawMessage](filepath.Join(shard.Dir, record.ApprovalsFile)) {
				if err == nil {
					_, err = fmt.Fprintf(w, "%s\n", *entry)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func copySources(to, from *record.Folder) error {
	sources := os.DirFS(filepath.Join(from.Dir, record.SuiteDir))
	return fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(sources, name)
		if err != nil {
			return err
		}
		return to.WriteSource(name, string(text))
	})
}
