package schedule_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/engine/schedule"
	"github.com/preflight/preflight/spec"
)

const finishedReport = `{"verdict": "failed", "interrupted": false}`

// In a runsFolder, each run added is a day older than the last.
type runsFolder struct {
	t   *testing.T
	dir string
	age time.Duration
}

// add makes a finished run of the schedule n, with further files given as name and text.
func (s *runsFolder) add(id string, edit func(*record.Manifest), files ...string) *record.Folder {
	s.age += day
	manifest := record.Manifest{Format: record.Format, RunID: id, Suite: "shop", Started: newYear.Add(-s.age), Schedule: &record.Schedule{Name: "n"}}
	if edit != nil {
		edit(&manifest)
	}
	writer, err := record.Create(filepath.Join(s.dir, id), manifest)
	if err != nil {
		s.t.Fatal(err)
	}
	defer writer.Close()
	for file := range slices.Chunk(append([]string{"report.json", finishedReport}, files...), 2) {
		if err := os.WriteFile(filepath.Join(writer.Dir, file[0]), []byte(file[1]), 0o666); err != nil {
			s.t.Fatal(err)
		}
	}
	return writer.Folder
}

func (s *runsFolder) prune(keep int, keepFor time.Duration) (left string, err error) {
	_, err = schedule.Retention{
		Dir: s.dir, Suite: "shop", Schedule: &spec.Schedule{Name: "n", Keep: keep, KeepFor: keepFor},
		Baselines: []string{filepath.Join(s.dir, "pinned")}, Seals: []string{"seal"},
	}.Prune(newYear)
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		left += " " + entry.Name()
	}
	return strings.TrimSpace(left), err
}

func TestRetention(t *testing.T) {
	for _, c := range []struct {
		keep    int
		keepFor time.Duration
		want    string
	}{{0, 0, "1 2 3 4"}, {2, 0, "1 2"}, {0, 3 * day, "1 2 3"}, {0, time.Hour, "1"}, {1, 2 * day, "1 2"}, {3, day, "1 2 3"}} {
		s := &runsFolder{t: t, dir: t.TempDir()}
		for _, id := range []string{"1", "2", "3", "4"} {
			s.add(id, nil)
		}
		if left, err := s.prune(c.keep, c.keepFor); err != nil || left != c.want {
			t.Errorf("keep %d for %s left %q, want %q; error %v", c.keep, c.keepFor, left, c.want, err)
		}
	}
}

func TestWhatPruningSpares(t *testing.T) {
	s := &runsFolder{t: t, dir: t.TempDir()}
	s.add("unfinished", nil, "report.json", `{"verdict": "failed", "interrupted": true}`)
	s.add("latest", nil)
	s.add("old", nil)
	s.add("abandoned", nil, "report.json", `{"verdict": "failed", "interrupted": true}`)
	s.add("signed", nil, "seal", "")
	s.add("pinned", nil)
	s.add("manual", func(m *record.Manifest) { m.Schedule = nil }, record.BaselineFile, `{"run_id": "compared"}`)
	s.add("compared", nil)
	s.add("weekly", func(m *record.Manifest) { m.Schedule.Name = "weekly" })
	s.add("foreign", func(m *record.Manifest) { m.Suite = "bank" })
	s.add("renamed", func(m *record.Manifest) { m.RunID = "20271201-020000-abcdef" })
	s.add("20271130-020000-abcdef", nil)
	lock, err := s.add("locked", nil).Lock()
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if err := os.MkdirAll(filepath.Join(s.dir, ".pruned", "left-by-a-crash"), 0o777); err != nil {
		t.Fatal(err)
	}
	const want = "compared foreign latest locked manual pinned renamed signed unfinished weekly"
	if left, err := s.prune(1, 0); err != nil || left != want {
		t.Errorf("left %s\nwant %s\nerror %v", left, want, err)
	}
}

func TestTheLastRunThatSlackHeardOfIsSpared(t *testing.T) {
	s := &runsFolder{t: t, dir: t.TempDir()}
	s.add("1", nil, "digest.json", `{"owed": true}`)
	s.add("2", nil, "digest.json", `{"owed": true}`)
	s.add("3", nil)
	s.add("4", nil)
	if left, err := s.prune(1, 0); err != nil || left != "1 3" {
		t.Errorf("left %q; error %v", left, err)
	}
}

func TestNothingIsPrunedWhileABaselineIsUnreadable(t *testing.T) {
	s := &runsFolder{t: t, dir: t.TempDir()}
	s.add("1", nil, record.BaselineFile, "{")
	s.add("2", nil)
	if left, err := s.prune(1, 0); err == nil || left != "1 2" {
		t.Errorf("left %q; error %v", left, err)
	}
}
