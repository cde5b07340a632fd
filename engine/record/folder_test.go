package record

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ids(f *Folder) (all string) {
	for trial, err := range f.Trials() {
		all += must(trial, err).ID
	}
	return all
}

func TestATornLastLineDoesNoHarm(t *testing.T) {
	dir := t.TempDir()
	w := must(Create(dir, Manifest{Format: Format}))
	must(0, w.Append(&Trial{ID: "a"}))
	must(0, w.Close())
	file := must(os.OpenFile(filepath.Join(dir, TrialsFile), os.O_APPEND|os.O_WRONLY, 0))
	must(file.WriteString(`{"id":"torn` + strings.Repeat("x", 10_000)))
	must(0, file.Close())

	folder := must(Open(dir))
	if got := ids(folder); got != "a" {
		t.Fatalf("read %q", got)
	}
	w = must(folder.Resume())
	defer w.Close()
	must(0, w.Append(&Trial{ID: "b"}))
	if got := ids(folder); got != "ab" {
		t.Fatalf("read %q after the resume", got)
	}
}

func TestAFolderTakesOneRunAndOneRunner(t *testing.T) {
	dir := t.TempDir()
	w := must(Create(dir, Manifest{Format: Format, RunID: "first"}))
	if _, err := must(Open(dir)).Resume(); err == nil || !strings.Contains(err.Error(), "another Preflight") {
		t.Errorf("a second runner got %v", err)
	}
	must(0, w.Close())
	if _, err := Create(dir, Manifest{Format: Format}); err == nil || !strings.Contains(err.Error(), "already holds a run") {
		t.Errorf("a second run got %v", err)
	}
	if id := must(Open(dir)).Manifest.RunID; id != "first" {
		t.Errorf("the run is now %q", id)
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(0, must(Create(dir, Manifest{Format: Format + 1})).Close())
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}
