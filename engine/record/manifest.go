package record

import "time"

// A Manifest says what a run set out to do. With the trials, it is all that a report needs.
type Manifest struct {
	Format      int       `json:"format"`
	RunID       string    `json:"run_id"`
	Started     time.Time `json:"started"`
	Suite       string    `json:"suite"`
	Description string    `json:"description,omitempty"`
	Path        string    `json:"path"` // as it was typed
	// SuiteDigest and VariablesDigest tell a resumed run whether its inputs changed.
	SuiteDigest     string    `json:"suite_digest"`
	VariablesDigest string    `json:"variables_digest"`
	Seed            int64     `json:"seed"`
	Selection       Selection `json:"selection"`
	// Purpose is "exploration", "replay" or "debugging" for a run that is not the suite as it is written, and can vouch for no release.
	Purpose string `json:"purpose,omitempty"`
	// Replayed says that the model and real tools answered from cassettes.
	Replayed bool `json:"replayed,omitempty"`
	// Schedule is set if preflight serve began the run.
	Schedule *Schedule `json:"schedule,omitempty"`
	// Shard is set if the run is one part of a whole. Merged holds the ids of the parts that a whole was made from.
	Shard  *Shard   `json:"shard,omitempty"`
	Merged []string `json:"merged,omitempty"`
	// Options is never nil in a manifest that [Open] read.
	Options *Options `json:"options,omitempty"`
	// Command is made from Options, for reports to print.
	Command   []string   `json:"command"`
	Scenarios []Scenario `json:"scenarios"`
	// OtherFiles names the suite's files that were left out, in a run of one file of several.
	OtherFiles []string `json:"other_files,omitempty"`
	// Unselected holds the scenarios that the selection left out.
	Unselected []Unselected `json:"unselected,omitempty"`
	// SuiteScenarios is how many the suite has, selected or not.
	SuiteScenarios int      `json:"suite_scenarios"`
	Waivers        []Waiver `json:"waivers,omitempty"`
	Tools          []Tool   `json:"tools,omitempty"`
	Policies       []Policy `json:"policies,omitempty"`
	Gate           *Gate    `json:"gate,omitempty"`
	// Channel is the slack block's.
	Channel    string     `json:"channel,omitempty"`
	Provenance Provenance `json:"provenance"`
}

// Unselected names a scenario of the suite that is not in the run.
type Unselected struct {
	ID       string `json:"id"`
	Category string `json:"category"`
}

// A Schedule says which of a schedule's times a run is for.
type Schedule struct {
	Name string    `json:"name"`
	Due  time.Time `json:"due"`
	// Missed counts the earlier times that passed with no run, for which this one stands.
	Missed int `json:"missed,omitempty"`
}

// A Shard is the place of a run among those that share a selection between them.
type Shard struct {
	Index int `json:"index"` // from 1
	Of    int `json:"of"`
	// Whole is what all the shards together set out to run.
	Whole []Scenario `json:"whole"`
}

// A Selection is the part of a suite that a run was asked for.
type Selection struct {
	Only       []string `json:"only,omitempty"`
	Categories []string `json:"categories,omitempty"`
	Tags       []string `json:"tags,omitempty"`
	Trials     int      `json:"trials,omitempty"` // overrides each scenario's own
}

// A Scenario is one selected cell of the matrix.
type Scenario struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Category    string   `json:"category"`
	Description string   `json:"description,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	Agent       string   `json:"agent"`
	Source      Source   `json:"source"`
	Expected    []string `json:"expected"` // outcomes
	Trials      int      `json:"trials"`   // planned; 0 if skipped
	// Offset is how many of its trials belong to earlier shards. Indexes here begin after it.
	Offset int `json:"offset,omitempty"`
	// SuiteTrials is how many the suite asks for, which --trials may have overridden.
	SuiteTrials int     `json:"suite_trials,omitempty"`
	Consistent  bool    `json:"consistent,omitempty"`
	MinPassRate float64 `json:"min_pass_rate"`
	Skip        string  `json:"skip,omitempty"`
	// ScriptedModel says that a script answers in the model's place.
	ScriptedModel bool `json:"scripted_model,omitempty"`
}

// A Waiver switches a built-in check off for one scenario, or for one tool's calls.
type Waiver struct {
	Check    string `json:"check"`
	Reason   string `json:"reason"`
	Scenario string `json:"scenario,omitempty"` // its id
	Tool     string `json:"tool,omitempty"`
}
