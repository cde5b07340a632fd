package record

import "slices"

// Isolation is how far an agent was kept from the user's files and from the network.
type Isolation string

// The levels of isolation.
const (
	NoIsolation      Isolation = "none"
	PartialIsolation Isolation = "partial"
	FullIsolation    Isolation = "full"
)

var weakestFirst = []Isolation{NoIsolation, PartialIsolation, FullIsolation}

// Weaker returns the lower of two levels. One that is empty, as in the oldest records, is none.
func Weaker(a, b Isolation) Isolation {
	return weakestFirst[max(0, min(slices.Index(weakestFirst, a), slices.Index(weakestFirst, b)))]
}

// A FileChange is a file that an agent added, modified or deleted, by its path in the agent's dir or the work folder.
type FileChange struct {
	Path   string `json:"path"`
	Change string `json:"change"`
}

// storedFiles is how many changed files a run folder keeps for a trial.
const storedFiles = 1000

func (t *Trial) trimFiles() {
	if over := len(t.Files) - storedFiles; over > 0 {
		t.Files, t.FilesLeftOut = slices.Clone(t.Files[:storedFiles]), over
	}
}
