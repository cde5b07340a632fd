package digest

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/preflight/preflight/approvals/slack"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/diff"
)

// A receipt records whether a run's digest was sent, and where.
type receipt struct {
	slack.Message
	// Owed says that the digest has not reached Slack, so the next one must not compare with this run.
	Owed bool `json:"owed,omitempty"`
	// Evidence is the hash of the evidence that the final message describes.
	Evidence string `json:"evidence,omitempty"`
}

// receiptOf returns the zero receipt if there is none to read, which at worst costs a second message.
func receiptOf(folder *record.Folder) (r receipt) {
	_ = folder.ReadJSON(record.ReceiptFile, &r)
	return r
}

func (r receipt) save(folder *record.Folder) error {
	return folder.WriteJSON(record.ReceiptFile, r)
}

// compare returns what changed since the run before, or nil if there is none.
func compare(folder *record.Folder, summary *reports.Summary) (*diff.Diff, error) {
	if summary.Baseline != nil && folder.Manifest.Schedule == nil {
		return summary.Baseline, nil
	}
	for _, earlier := range earlierRuns(folder) {
		if baseline, err := reports.NewBaseline(earlier); err == nil && baseline.Finished() {
			return baseline.Compare(folder)
		}
	}
	return summary.Baseline, nil
}

// earlierRuns returns the comparable runs in the same parent folder, newest first.
func earlierRuns(folder *record.Folder) (runs []*record.Folder) {
	parent := filepath.Join(folder.Dir, "..")
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		other, err := record.Open(filepath.Join(parent, entry.Name()))
		if err == nil && other.Manifest.Started.Before(folder.Manifest.Started) && canCompare(&other.Manifest, &folder.Manifest) && !receiptOf(other).Owed {
			runs = append(runs, other)
			slices.SortFunc(runs, func(a, b *record.Folder) int { return b.Manifest.Started.Compare(a.Manifest.Started) })
			runs = runs[:min(len(runs), 10)] // a manifest can be large
		}
	}
	return runs
}

func canCompare(a, b *record.Manifest) bool {
	switch {
	case a.Shard != nil || a.Purpose != "" || (a.Schedule == nil) != (b.Schedule == nil):
		return false
	case a.Schedule != nil:
		return a.Schedule.Name == b.Schedule.Name && a.Suite == b.Suite
	}
	return a.Suite == b.Suite && reflect.DeepEqual(a.Selection, b.Selection)
}
