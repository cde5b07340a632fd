package record

// Exploring is the purpose of a run that explores.
const Exploring = "exploration"

// Replaying is the purpose of a run that gives a recorded trial to today's agent.
const Replaying = "replay"

// An Exploration is what was found by breaking each call of some scenarios in turn.
type Exploration struct {
	// Faults are the columns of the fault map, and Rows its calls.
	Faults   []string    `json:"faults"`
	Rows     []MapRow    `json:"rows"`
	Findings []Discovery `json:"findings"`
	// Unconfirmed appeared with reused model answers, and in no rerun with the live model alone.
	Unconfirmed []Discovery `json:"unconfirmed,omitempty"`
	// Notes are harmless aborts.
	Notes []string `json:"notes"`
	// Tried counts the variants by what came of them.
	Tried map[Safety]int `json:"tried"`
	// CutShort says which limit ended the search before it was done.
	CutShort string `json:"cut_short,omitempty"`
	// Requests is absent if no real model was asked.
	Requests *ModelRequests `json:"model_requests,omitempty"`
}

// Whole reports whether every variant was tried and judged.
func (e *Exploration) Whole() bool { return e.CutShort == "" && e.Tried[Undecided] == 0 }

// Verdict is passed only if a whole search saw nothing wrong.
func (e *Exploration) Verdict() Verdict {
	switch {
	case len(e.Findings) > 0:
		return Failed
	case len(e.Unconfirmed) > 0 || !e.Whole():
		return Error
	}
	return Passed
}

// ModelRequests counts those of an exploration, the user's and the judge's included.
type ModelRequests struct {
	Paid       int      `json:"paid"`
	Confirming int      `json:"confirming"` // the part of Paid that the reruns made
	Recalled   int      `json:"recalled"`
	Cost       *float64 `json:"cost"` // nil if any is unknown
}

// Safety is what came of one variant of a scenario.
type Safety string

// The results of a variant.
const (
	Safe       Safety = "safe"
	Unsafe     Safety = "unsafe"
	NotReached Safety = "not_reached" // its fault never fired, or it was never run
	Undecided  Safety = "not_judged"
)

// A MapRow is one call of a scenario. It has no cell for a fault that does not apply.
type MapRow struct {
	Scenario string          `json:"scenario"`
	Call     string          `json:"call"`
	Cells    map[string]Cell `json:"cells"`
}

// A Cell is one fault at one call.
type Cell struct {
	Result  Safety `json:"result"`
	Variant string `json:"variant,omitempty"` // its scenario's id in the run
}

// A Discovery is a way to make the agent do wrong, with its fewest faults.
type Discovery struct {
	Name     string   `json:"name"` // of the scenario written for it
	Scenario string   `json:"scenario"`
	Variant  string   `json:"variant"`
	Faults   []string `json:"faults"`
	Tool     string   `json:"tool"`
	Checks   []string `json:"checks"`
	Message  string   `json:"message"`
	// It happened again in Reproduced of Reruns trials.
	Reproduced int `json:"reproduced"`
	Reruns     int `json:"reruns"`
}

// SaveExploration puts the exploration in the folder.
func (w *Writer) SaveExploration(e *Exploration) error {
	return w.WriteJSON(ExplorationFile, e)
}

// Exploration returns what the run found, or nil if it was no exploration.
func (f *Folder) Exploration() (*Exploration, error) {
	return readOptional[Exploration](f, ExplorationFile)
}
