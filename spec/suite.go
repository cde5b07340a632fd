// Package spec turns HCL files into a validated suite. Start with [Load].
//
// A loaded suite is shared by every trial, so nothing in it may be changed.
package spec

import (
	"slices"
	"time"

	"github.com/preflight/preflight/spec/condition"
)

// A Suite is everything that a folder of HCL declares, with its matrix expanded.
type Suite struct {
	Name        string
	Description string
	Dir         string // absolute
	// Digest covers the suite's files, those that it includes and those that it read with file().
	Digest string
	// OtherFiles names the files of its folder that were left out, when one file of several was loaded.
	OtherFiles []string
	// State is the tables before any scenario replaces one.
	State State
	// Files holds the text of each of those, by its path from Dir.
	Files map[string]string
	Vars  map[string]any
	// Sensitive names the variables whose values are redacted.
	Sensitive []string

	Secrets    []*Secret
	Agents     map[string]*Agent
	Upstreams  []*Upstream
	Model      *Model // nil without a model block
	Network    Network
	Tools      []*Tool
	Policies   []*Policy
	Roles      []*ApproverRole
	Slack      *Slack // nil without a slack block
	Invariants []*Assert
	Gate       *Gate // nil without a gate block
	Scenarios  []*Scenario
	Schedules  []*Schedule
	// Warnings are likely mistakes that do not stop the suite from running.
	Warnings Diagnostics

	handsOff bool // some tool starts another agent
	tools    map[string]*Tool
	names    map[string]string // the key in Files of each Source.File
}

// Outcomes returns every outcome that a trial of the suite can have.
func (s *Suite) Outcomes() []string {
	outcomes := slices.Clone(builtInOutcomes)
	for _, name := range sortedKeys(s.Agents) {
		for _, rule := range s.Agents[name].Outcomes {
			if !slices.Contains(outcomes, rule.Outcome) {
				outcomes = append(outcomes, rule.Outcome)
			}
		}
	}
	return outcomes
}

// Only returns a suite with the same variables, and nothing but the tool.
func (s *Suite) Only(tool *Tool) *Suite {
	return &Suite{Name: s.Name, Vars: s.Vars, Tools: []*Tool{tool}, tools: map[string]*Tool{tool.Name: tool}}
}

// Tool returns the tool of that name, or nil.
func (s *Suite) Tool(name string) *Tool { return s.tools[name] }

// A Source is a place in the suite, with the text of its line.
type Source struct {
	File string
	Line int
	Text string
}

// An Expr is an expression that is evaluated during a trial, and where it was written.
type Expr struct {
	*condition.Program
	Source Source
}

// State maps each table's name to its rows, which are JSON objects.
type State map[string][]any

// A Secret is a value that must appear in nothing that Preflight writes or sends.
type Secret struct {
	Name    string
	Value   string
	FromEnv string
	Source  Source
}

// An Agent is a program under test.
type Agent struct {
	Name         string
	Command      []string
	Dir          string
	Env          Env
	PassEnv      []string
	Secrets      []string
	Role         string
	Build        []string
	Outcomes     []OutcomeRule
	InferOutcome bool
	// Files are those whose digests a run records, such as prompts, by their paths from the suite's Dir.
	Files   []string
	Service *Service // nil for a program that runs to its end
	Chat    *Chat    // nil without a chat block
	Webhook *Webhook
	// MCPConfig is the file of its MCP servers; may be nil.
	MCPConfig *MCPConfig
	// Isolation is auto, required or off, and Writable holds the paths that stay writable under it, as written.
	Isolation string
	Writable  []string
	// PartOf names the agent whose process holds this one.
	PartOf string
	// GatewayAddress is where the agent expects the gateway, if it cannot be told for each trial.
	GatewayAddress string
	Source         Source
}

// Env maps variables to their values. Nil unsets one.
type Env map[string]*string

// An OutcomeRule is an agent's outcome block.
type OutcomeRule struct {
	Outcome string
	When    *Expr
}

// An Action is what a policy does to a call that it matches.
type Action string

// The actions.
const (
	Deny                Action = "deny"
	RequireApproval     Action = "require_approval"
	RequireConfirmation Action = "require_confirmation"
)

// A Policy denies calls, makes them wait for approval, or wants the user's yes first.
type Policy struct {
	Name        string
	Description string
	Tools       []string // names, with globs expanded
	Agents      []string // empty for all
	Condition   *Expr    // nil for true
	Action      Action
	Roles       []*ApproverRole
	Quorum      int
	Timeout     time.Duration
	// AskWith names the agent's own approval tool. Without one, the gateway holds the call.
	AskWith string
	Covers  *Expr
	Source  Source
	Header  Range
}

// Slack says where approvals are asked.
type Slack struct {
	Channel string
	Mode    string // socket, http, reactions, or empty for the default
	Listen  string // the address that takes Slack's requests in http mode
	Source  Source
}
