package schedule

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// trashDir holds pruned runs until they are deleted. Nothing searches it for runs.
const trashDir = ".pruned"

// A Retention says which runs in a folder may go.
type Retention struct {
	Dir, Suite string
	Schedule   *spec.Schedule
	// Baselines are the folders that schedules compare with.
	Baselines []string
	// Seals name files, such as a signature, whose presence exempts a run from pruning.
	Seals []string
}

// Prune removes the schedule's runs that no rule keeps, and returns their ids.
// It assumes that only the newest run can be waiting to be resumed.
func (r Retention) Prune(now time.Time) (pruned []string, err error) {
	s := r.Schedule
	if s.Keep == 0 && s.KeepFor == 0 {
		return nil, nil
	}
	runs := Runs(r.Dir)
	baselines, err := r.baselines(runs)
	if err != nil {
		return nil, err
	}
	finished, compared := 0, false
	for _, run := range runs {
		if run.Suite != r.Suite || !run.madeBy(s.Name) {
			continue
		}
		if recent := finished < max(1, s.Keep); recent || !compared {
			whole := run.Verdict() != ""
			if whole {
				finished++
			}
			// Keep the latest finished run whose digest was sent, since the next digest compares with it.
			next := whole && !compared && !run.owesDigest()
			compared = compared || next
			if recent || next {
				continue
			}
		}
		if baselines[run.ID] || s.KeepFor > 0 && now.Sub(run.Started) <= s.KeepFor {
			continue
		}
		gone, failure := r.discard(run)
		err = errors.Join(err, failure)
		if gone {
			pruned = append(pruned, run.ID)
		}
	}
	return pruned, errors.Join(err, os.RemoveAll(filepath.Join(r.Dir, trashDir)))
}

// baselines returns the ids of the runs that a schedule or another run compares with.
func (r Retention) baselines(runs []Run) (map[string]bool, error) {
	ids := map[string]bool{}
	for _, dir := range r.Baselines {
		if folder, err := record.Open(dir); err == nil {
			ids[folder.Manifest.RunID] = true
		}
	}
	for _, run := range runs {
		var baseline struct {
			RunID string `json:"run_id"`
		}
		if err := run.read(record.BaselineFile, &baseline); err == nil {
			ids[baseline.RunID] = true
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot tell which run %s names: %w; remove that file to have runs pruned again", filepath.Join(run.Dir, record.BaselineFile), err)
		}
	}
	return ids, nil
}

// discard moves a run to the trash in one step, unless it is in use or sealed.
func (r Retention) discard(run Run) (gone bool, err error) {
	// Signing takes the same lock, so a run cannot be signed between the check and the move.
	lock, err := (&record.Folder{Dir: run.Dir}).Lock()
	if err != nil {
		return false, nil
	}
	defer lock.Close()
	if slices.ContainsFunc(r.Seals, func(name string) bool {
		_, err := os.Lstat(filepath.Join(run.Dir, name))
		return !errors.Is(err, fs.ErrNotExist)
	}) {
		return false, nil
	}
	trash := filepath.Join(r.Dir, trashDir)
	if err = os.MkdirAll(trash, record.PrivateDir); err == nil {
		err = os.Rename(run.Dir, filepath.Join(trash, filepath.Base(run.Dir)))
	}
	return err == nil, err
}
