package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/preflight/preflight/engine/record"
)

// watched are the files that an entry is drawn from. The first two make a folder a run's.
var watched = []string{
	record.ManifestFile, record.TrialsFile, record.ParkedFile, record.ApprovalsFile,
	record.SignOffFile, record.BaselineFile, record.ExplorationFile, record.HTMLReport,
}

func (x Index) update(ctx context.Context, db *sql.DB) error {
	// Read the index before listing the folders, so that a run which another process has just added is not taken for deleted.
	known := map[string]string{}
	err := transact(ctx, db, true, func(tx *sql.Tx) error {
		var folder, stamp string
		return each(tx, "SELECT folder, coalesce(stamp, '') FROM runs", nil, []any{&folder, &stamp}, func() error {
			known[folder] = stamp
			return nil
		})
	})
	if err != nil {
		return err
	}
	folders, err := os.ReadDir(x.Runs)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot list the runs: %w", err)
	}
	readers, reading := errgroup.WithContext(ctx)
	readers.SetLimit(min(4, runtime.GOMAXPROCS(0)))
	// Ids begin with the time, so going backward indexes the newest runs first.
	for _, folder := range slices.Backward(folders) {
		name := folder.Name()
		if !folder.IsDir() || strings.HasPrefix(name, ".") {
			continue
		}
		// The stamp is taken first, so that a write during the reading counts as a change.
		stamp := stampOf(filepath.Join(x.Runs, name))
		if stamp == "" {
			continue
		}
		if known[name] != stamp {
			readers.Go(func() error {
				if err := reading.Err(); err != nil {
					return err
				}
				e := readEntry(x.Runs, name, stamp)
				return transact(ctx, db, false, e.store)
			})
		}
		delete(known, name)
	}
	if err := readers.Wait(); err != nil || len(known) == 0 {
		return err
	}
	return transact(ctx, db, false, func(tx *sql.Tx) error {
		for folder := range known {
			if err := forget(tx, folder); err != nil {
				return err
			}
		}
		return nil
	})
}

// stampOf returns a text that changes when the run does, or none if the folder holds no run.
func stampOf(dir string) string {
	var stamp []byte
	for i, name := range watched {
		if i == 2 && len(stamp) == 0 {
			break
		}
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			stamp = fmt.Appendf(stamp, "%d:%d:%d ", i, info.Size(), info.ModTime().UnixNano())
		} else if !errors.Is(err, fs.ErrNotExist) {
			stamp = fmt.Appendf(stamp, "%d:? ", i)
		}
	}
	return string(stamp)
}

func forget(tx *sql.Tx, folder string) error {
	_, err := tx.Exec("DELETE FROM results WHERE run = (SELECT number FROM runs WHERE folder = ?)", folder)
	if err == nil {
		_, err = tx.Exec("DELETE FROM runs WHERE folder = ?", folder)
	}
	return err
}

func (e *entry) store(tx *sql.Tx) error {
	if err := forget(tx, e.run.Folder); err != nil {
		return err
	}
	numbers, err := e.number(tx)
	if err != nil {
		return err
	}
	var marks []byte
	for i, number := range numbers {
		marks = append(marks, make([]byte, max(0, number+1-len(marks)))...)
		marks[number] = byte(e.results[i].Mark)
	}
	run, err := json.Marshal(e.run)
	waiting, err2 := json.Marshal(e.waiting)
	if err = errors.Join(err, err2); err != nil { // such as a cost that adds up to infinity
		return (&entry{run: Run{Folder: e.run.Folder}, stamp: e.stamp, problem: "its figures cannot be stored: " + err.Error()}).store(tx)
	}
	var key int
	err = tx.QueryRow("INSERT INTO runs (folder, stamp, problem, run, waiting, marks) VALUES (?, ?, ?, ?, ?, ?) RETURNING number",
		e.run.Folder, e.stamp, e.problem, string(run), string(waiting), marks).Scan(&key)
	if err != nil {
		return err
	}
	insert, err := tx.Prepare("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
	if err != nil {
		return err
	}
	defer insert.Close()
	for i, r := range e.results {
		if _, err := insert.Exec(key, numbers[i], r.Trials, r.Passed, r.Example, r.Reason, strings.Join(r.FailedChecks, "\x1f"), r.MeanMS, r.MeanCost); err != nil {
			return err
		}
	}
	return nil
}

// A label is a scenario as one run knew it.
type label struct{ id, category, agent string }

func readLabels(tx *sql.Tx, found func(int, label)) error {
	var number int
	var l label
	return each(tx, "SELECT number, id, category, agent FROM scenarios", nil, []any{&number, &l.id, &l.category, &l.agent}, func() error {
		found(number, l)
		return nil
	})
}

// number returns the number of each of the entry's scenarios, and gives one to those that are new.
func (e *entry) number(tx *sql.Tx) ([]int, error) {
	known := map[label]int{}
	if err := readLabels(tx, func(number int, l label) { known[l] = number }); err != nil {
		return nil, err
	}
	numbers := make([]int, len(e.labels))
	for i, l := range e.labels {
		numbers[i] = known[l]
		if numbers[i] == 0 {
			err := tx.QueryRow("INSERT INTO scenarios (id, category, agent) VALUES (?, ?, ?) RETURNING number", l.id, l.category, l.agent).Scan(&numbers[i])
			if err != nil {
				return nil, err
			}
			known[l] = numbers[i]
		}
	}
	return numbers, nil
}
