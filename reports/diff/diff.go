// Package diff compares two runs of a suite.
package diff

// A Diff is what changed from one run to another.
type Diff struct {
	OldRunID string `json:"old_run_id"`
	NewRunID string `json:"new_run_id"`
	// Regressed says that the new run is worse in a way that should stop a release.
	Regressed bool `json:"regressed"`
	// Sections are in the order that they are shown. Empty ones are left out.
	Sections []Section `json:"sections"`
}

// A Section is one kind of change, such as newly_failing.
type Section struct {
	Name    string   `json:"name"`
	Label   string   `json:"label"`
	Changes []Change `json:"changes"`
}

// A Change is one thing that changed: a scenario's id, a figure, or suite, agent, prompt or model.
type Change struct {
	Subject string `json:"subject"`
	Detail  string `json:"detail,omitempty"`
	// Differs says that a scenario which still does not pass has another verdict, or breaks other checks.
	Differs bool `json:"-"`
}
