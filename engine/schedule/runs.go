package schedule

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/preflight/preflight/engine/record"
)

// A Run is what scheduling needs to know of a run's folder.
type Run struct {
	Dir, ID, Suite string
	Started        time.Time
	Schedule       *record.Schedule
}

// Runs returns the runs that can be read in dir, newest first.
func Runs(dir string) (runs []Run) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if folder, err := record.Open(filepath.Join(dir, entry.Name())); err == nil {
			m := &folder.Manifest
			runs = append(runs, Run{folder.Dir, m.RunID, m.Suite, m.Started, m.Schedule})
		}
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return b.Started.Compare(a.Started) })
	return runs
}

// Find returns the latest run that was begun for that time, or nil.
func Find(dir string, due record.Schedule) *Run {
	for _, run := range Runs(dir) {
		if run.madeBy(due.Name) && run.Schedule.Due.Equal(due.Due) {
			return &run
		}
	}
	return nil
}

// madeBy reports whether the schedule made this folder. A copy, a link or a renamed folder is the user's, and does not count.
func (r Run) madeBy(schedule string) bool {
	info, err := os.Lstat(r.Dir)
	return r.Schedule != nil && r.Schedule.Name == schedule && err == nil && info.IsDir() && filepath.Base(r.Dir) == r.ID
}

// Verdict returns the verdict of a run that has finished and written its report, and is otherwise empty.
func (r Run) Verdict() record.Verdict {
	var report struct {
		Verdict     record.Verdict `json:"verdict"`
		Interrupted bool           `json:"interrupted"`
	}
	if r.read(record.JSONReport, &report) != nil || report.Interrupted {
		return ""
	}
	return report.Verdict
}

func (r Run) owesDigest() bool {
	var receipt struct {
		Owed bool `json:"owed"`
	}
	return r.read(record.ReceiptFile, &receipt) == nil && receipt.Owed
}

func (r Run) read(name string, into any) error {
	return (&record.Folder{Dir: r.Dir}).ReadJSON(name, into)
}
