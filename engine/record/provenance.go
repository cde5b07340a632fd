package record

import "time"

// Provenance says exactly what was tested, and by what.
type Provenance struct {
	Version string `json:"version"` // Preflight's
	Dir     string `json:"dir"`     // the suite's folder
	// Sources are the suite's files. The run's folder keeps a redacted copy of each under suite/.
	Sources   []File         `json:"sources"`
	Variables map[string]any `json:"variables"`
	Agents    []Agent        `json:"agents"`
}

// A File is a path, relative to the suite or the agent's dir, and the digest of its bytes.
type File struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
}

// An Agent is one that the run could start.
type Agent struct {
	Name    string   `json:"name"`
	Role    string   `json:"role,omitempty"`
	Command []string `json:"command,omitempty"`
	// Commit is empty if the agent's dir is not in a git checkout, or it was already running.
	Commit string `json:"commit,omitempty"`
	// Dirty says that what ran is not the commit alone: the checkout had changes, or there is something in Outside.
	Dirty bool `json:"dirty,omitempty"`
	// Outside names the programs, scripts and listed files that the commit does not hold.
	Outside []string `json:"outside,omitempty"`
	// CodeDigest covers the code that Commit does not.
	CodeDigest string `json:"code_digest,omitempty"`
	// CodeFiles are what CodeDigest covers, so that a comparison can name them. A long list is left out.
	CodeFiles []File `json:"code_files,omitempty"`
	// ProgramDigest is that of the program on PATH, where the agent is one and this machine has it.
	ProgramDigest string `json:"program_digest,omitempty"`
	// AlreadyRunning says that it is a service which Preflight did not start, and whose code it cannot know.
	AlreadyRunning bool `json:"already_running,omitempty"`
	// Files are those that the agent's block lists, such as prompts.
	Files []File `json:"files,omitempty"`
}

// A Tool is what reports need to know of a tool.
type Tool struct {
	Name           string   `json:"name"`
	Effect         string   `json:"effect,omitempty"`
	Signal         string   `json:"signal,omitempty"`
	Real           bool     `json:"real,omitempty"`
	GrantedTo      []string `json:"granted_to,omitempty"` // agents
	Policies       []string `json:"policies,omitempty"`
	ReconcileWith  []string `json:"reconcile_with,omitempty"`
	CompensateWith string   `json:"compensate_with,omitempty"`
}

// A Policy is what reports need to know of a policy.
type Policy struct {
	Name        string `json:"name"`
	Action      string `json:"action"`
	Description string `json:"description,omitempty"`
	Source      Source `json:"source"`
}

// A Gate is the suite's gate block, whole, so that a run can be judged and signed off from its folder alone.
type Gate struct {
	Categories []string     `json:"categories,omitempty"`
	Asserts    []GateAssert `json:"asserts,omitempty"`
	Roles      []Role       `json:"roles,omitempty"`
	Quorum     int          `json:"quorum"`
	// Channel, Mode and Listen are the slack block's.
	Channel string `json:"channel,omitempty"`
	Mode    string `json:"mode,omitempty"`
	Listen  string `json:"listen,omitempty"`
	Source  Source `json:"source"`
}

// A GateAssert is a named condition over the scorecards.
type GateAssert struct {
	Name      string `json:"name"`
	Condition string `json:"condition"`
	Message   string `json:"message,omitempty"`
	Source    Source `json:"source"`
	// Sensitive says that it reads a value which the folder holds only redacted. Its verdict is kept in [GateFile].
	Sensitive bool `json:"sensitive,omitempty"`
}

// A Role is a set of people who may sign a run off.
type Role struct {
	Name        string            `json:"name"`
	SlackUsers  []string          `json:"slack_users,omitempty"`
	SlackEmails []string          `json:"slack_emails,omitempty"`
	SlackGroups []string          `json:"slack_groups,omitempty"`
	PublicKeys  map[string]string `json:"public_keys,omitempty"` // by their holders' names
	Channel     string            `json:"channel,omitempty"`
}

// A SignOff is what the reviewers decided of a run.
type SignOff struct {
	// Digest is that of the evidence which they were shown.
	Digest   string `json:"digest"`
	Decision string `json:"decision"` // approved, rejected, expired or pending
	// Override says that they accepted a run which had not passed. Each approving vote then has a reason.
	Override bool      `json:"override,omitempty"`
	Votes    []Vote    `json:"votes,omitempty"`
	At       time.Time `json:"at"`
}
