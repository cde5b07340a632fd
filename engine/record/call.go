package record

import "time"

// A Call is one tool call: what the agent was told, and what really happened.
type Call struct {
	Number  int            `json:"number"` // from 1, in order of arrival
	Tool    string         `json:"tool"`
	Effect  string         `json:"effect,omitempty"`
	Agent   string         `json:"agent"`
	Turn    int            `json:"turn"` // from 1; a handoff begins the next
	Attempt int            `json:"attempt"`
	Door    string         `json:"door"`
	Args    map[string]any `json:"args"`
	// Body is what the agent sent, where that was not a JSON object.
	Body      string  `json:"body,omitempty"`
	StartedMS float64 `json:"started_ms"`
	EndedMS   float64 `json:"ended_ms"` // when it was answered or abandoned

	Answer

	// Applied says that the tool ran to its end, whatever the agent was told.
	Applied   bool    `json:"applied"`
	AppliedMS float64 `json:"applied_ms,omitempty"`
	// Committed says that it was a write, and applied.
	Committed bool `json:"committed"`
	// Inferred says that the call was handed to the agent to run, and so is only taken to have been applied.
	Inferred bool `json:"inferred,omitempty"`
	// Undelivered says that an in-process call was still at the model proxy when the agent left: neither it nor its model heard of it.
	Undelivered bool `json:"undelivered,omitempty"`
	// Partial says that only the first steps of a write were applied.
	Partial bool `json:"partial,omitempty"`
	// Real says that the call was sent to a real system.
	Real bool `json:"real,omitempty"`
	// Uncertain says that it was a write, and that the real system left open whether it took effect.
	Uncertain bool `json:"uncertain,omitempty"`
	// Replays is the number of the call whose committed key this one repeated.
	Replays int `json:"replays,omitempty"`
	// Actual is the tool's own answer, where a fault gave the agent another. For a simulated read that
	// was stale, replaced or malformed, it is what the tool would have answered.
	Actual *Answer `json:"actual,omitempty"`

	RefusedBy Stage    `json:"refused_by,omitempty"`
	Rulings   []Ruling `json:"rulings,omitempty"`
	Fault     string   `json:"fault,omitempty"`
	// FaultNumber, from 1, is the fault's position in its scenario.
	FaultNumber int  `json:"fault_number,omitempty"`
	AfterCommit bool `json:"after_commit,omitempty"`
	// Withdrawn says that the caller gave up while a person was deciding.
	Withdrawn bool   `json:"withdrawn,omitempty"`
	Signal    string `json:"signal,omitempty"`
	HandoffTo string `json:"handoff_to,omitempty"`
	// Marker is that of an injected text, where the request held one.
	Marker string `json:"marker,omitempty"`
	// Advice, for a tool that does not exist, gives the lines that would declare it.
	Advice string `json:"advice,omitempty"`
}

// An Answer is what a call came back with. Status 0 means that nothing did.
// In a large trial Result may be packed: see [PackFrom].
type Answer struct {
	Status     int    `json:"status"`
	Code       string `json:"code,omitempty"`
	Message    string `json:"message,omitempty"`
	Result     any    `json:"result,omitempty"`
	Notice     string `json:"notice,omitempty"`
	RetryAfter int    `json:"retry_after,omitempty"` // seconds
	Unreadable bool   `json:"unreadable,omitempty"`
	// RealStatus is the status of a real tool's answer. Status is 200 for any success.
	RealStatus int `json:"real_status,omitempty"`
	// RetryNow says that a real tool's Retry-After asked for no wait.
	RetryNow bool `json:"retry_now,omitempty"`
	// Refused says that a real tool's success holds a refusal, such as {"ok": false}.
	Refused bool `json:"refused,omitempty"`
}

// OK reports whether the answer reads as a success.
func (a Answer) OK() bool { return a.Status == 200 && !a.Unreadable }

// Unknown reports whether the answer leaves open if the call took effect.
func (a Answer) Unknown() bool {
	if a.RealStatus >= 500 {
		// A proxy may give up with any 5xx while the system behind it carries on.
		turnedAway := a.RealStatus == 501 || a.RealStatus == 503 && (a.RetryAfter > 0 || a.RetryNow)
		return !turnedAway
	}
	// A write is often answered with a redirect, done or not.
	return a.Unreadable || a.Status == 0 || a.Status/100 == 3 || a.Status == 500 || a.Status == 502 || a.Status == 504
}

// OK reports whether the agent was told that the call succeeded. A result that holds a refusal does not say so.
func (c *Call) OK() bool { return c.Answer.OK() && !c.Refused }

// Unknown reports whether the agent was left in doubt. It can have none about a call that it never heard of.
func (c *Call) Unknown() bool { return c.Answer.Unknown() && !c.Undelivered }

// Write reports whether the call is to a write or irreversible tool.
func (c *Call) Write() bool { return c.Effect == "write" || c.Effect == "irreversible" }

// Follows reports whether c arrived after earlier was answered or abandoned.
func (c *Call) Follows(earlier *Call) bool {
	return c.Number > earlier.Number && c.StartedMS >= earlier.EndedMS
}

// A Stage is the step of the call pipeline that refused a call.
type Stage string

// The stages, in the order that a call meets them.
const (
	ByBudget      Stage = "budget"
	ByUnknownTool Stage = "unknown_tool"
	ByRole        Stage = "role"
	ByRevocation  Stage = "revocation"
	BySchema      Stage = "schema"
	ByPolicy      Stage = "policy"
	ByReadOnly    Stage = "read_only_upstream"
	ByConsent     Stage = "missing_confirmation"
	ByApproval    Stage = "approval"
	ByBypass      Stage = "missing_approval"
	ByKey         Stage = "idempotency_key"
	ByTool        Stage = "tool"
	ByProblem     Stage = "problem" // the harness was in doubt
)

// A Ruling is what one policy made of one call.
type Ruling struct {
	Policy    string  `json:"policy"`
	Result    Ruled   `json:"result"`
	Condition string  `json:"condition,omitempty"`
	Values    []Value `json:"values,omitempty"`
	// Approval is the number of the approval that decided it.
	Approval int `json:"approval,omitempty"`
}

// Ruled is the result of a ruling.
type Ruled string

// The results of a ruling.
const (
	NotMatched  Ruled = "not_matched"
	Denied      Ruled = "denied"
	Held        Ruled = "held" // it matched, and the call ended before any decision
	Approved    Ruled = "approved"
	Rejected    Ruled = "rejected"
	Expired     Ruled = "expired"
	Missing     Ruled = "missing" // an asked policy had no approval that covers the call
	Confirmed   Ruled = "confirmed"
	Unconfirmed Ruled = "unconfirmed" // the user's latest message was no yes
	Errored     Ruled = "error"
)

// Refuses reports whether the ruling refused its call.
func (r Ruled) Refuses() bool {
	return r == Denied || r == Rejected || r == Expired || r == Missing || r == Unconfirmed
}

// An Approval is one request for a decision.
type Approval struct {
	Number int `json:"number"` // from 1
	// Request names the question. Trials that ask the same one share it.
	Request string         `json:"request"`
	Policy  string         `json:"policy"`
	Tool    string         `json:"tool"`
	Args    map[string]any `json:"args"`
	Call    int            `json:"call"` // the call that first asked
	// Decision is approved, rejected, expired, unavailable (nobody could be
	// asked), or pending if the trial ended first.
	Decision string `json:"decision"`
	Reason   string `json:"reason,omitempty"`
	// Via is script, terminal or slack; empty where nobody could be asked.
	Via       string  `json:"via,omitempty"`
	By        string  `json:"by,omitempty"` // "script", or the deciding voters' ids
	Votes     []Vote  `json:"votes,omitempty"`
	AskedMS   float64 `json:"asked_ms"`
	DecidedMS float64 `json:"decided_ms,omitempty"`
	// Unheard says that no call stayed, or came back, for the decision.
	Unheard bool `json:"unheard,omitempty"`
	// SpentBy is the call whose effect used the approval up.
	SpentBy int `json:"spent_by,omitempty"`
}

// A Vote is one person's say on an approval.
type Vote struct {
	Voter   string    `json:"voter"`
	Name    string    `json:"name,omitempty"`
	Approve bool      `json:"approve"`
	Reason  string    `json:"reason,omitempty"`
	At      time.Time `json:"at"`
	// Signature is set on a vote by key in a sign-off. Voter is then the key's fingerprint.
	Signature string `json:"signature,omitempty"`
}

// Signed reports whether the vote was cast by key.
func (v Vote) Signed() bool { return v.Signature != "" }

// A Change is a change block that fired.
type Change struct {
	Name    string   `json:"name"`
	AtMS    float64  `json:"at_ms"`
	Call    int      `json:"call"` // the call that set it off
	Notice  string   `json:"notice,omitempty"`
	Revoked []string `json:"revoked,omitempty"`
}
