package record_test

import (
	"testing"

	"github.com/preflight/preflight/engine/record"
)

func TestAFolderIsNoRunUntilItsFirstStepsAreDone(t *testing.T) {
	writer, err := record.Create(t.TempDir(), record.Manifest{Format: record.Format}, func(folder *record.Folder) error {
		if _, err := record.Open(folder.Dir); err == nil {
			t.Error("a kill now would leave a run without its baseline")
		}
		return folder.WriteJSON(record.BaselineFile, "kept")
	})
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	var baseline string
	if err := writer.ReadJSON(record.BaselineFile, &baseline); err != nil || baseline != "kept" {
		t.Errorf("the baseline is %q: %v", baseline, err)
	}
}
