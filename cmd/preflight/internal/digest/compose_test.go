package digest

import (
	"testing"

	"github.com/preflight/preflight/engine/record"
)

func TestUnknownCostIsNeverZero(t *testing.T) {
	paid, unknown := &record.Usage{Cost: new(0.25)}, &record.Usage{}
	for want, usages := range map[string][]*record.Usage{
		"not measured": {nil, unknown},
		"0.5000":       {paid, paid},
		"at least 0.2500; unknown for 1 of 2 trials": {paid, unknown},
	} {
		folder, err := record.Create(t.TempDir(), record.Manifest{})
		if err != nil {
			t.Fatal(err)
		}
		for _, usage := range usages {
			if err := folder.Append(&record.Trial{Usage: usage}); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := costOf(folder.Folder); got != want || err != nil || folder.Close() != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
