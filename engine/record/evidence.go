package record

import (
	"fmt"
	"strings"
)

// A Process is one start of an agent.
type Process struct {
	Agent     string  `json:"agent"`
	Turn      int     `json:"turn"`
	Attempt   int     `json:"attempt"`
	StartedMS float64 `json:"started_ms"`
	EndedMS   float64 `json:"ended_ms"`
	// ExitCode is 128 plus the signal's number for a process that was killed.
	ExitCode int    `json:"exit_code"`
	EndedBy  Ending `json:"ended_by,omitempty"` // empty if it ended by itself
	// Dismissed says that the conversation was over before the program was, so its exit code is taken as 0.
	Dismissed bool   `json:"dismissed,omitempty"`
	Stdout    Output `json:"stdout,omitzero"`
	Stderr    Output `json:"stderr,omitzero"`
	// Response is set for a service, whose Stdout is its answer and whose Stderr is all that it printed.
	Response *Response `json:"response,omitempty"`
}

// Exit says how it ended by itself, with no subject.
func (p *Process) Exit() string {
	switch {
	case p.Response != nil:
		return p.Response.String()
	case p.Dismissed:
		return "reached the end of the conversation"
	}
	return fmt.Sprintf("exited with %d", p.ExitCode)
}

// A Response is how a service answered.
type Response struct {
	Status    int    `json:"status,omitempty"`     // of a plain HTTP endpoint
	TaskState string `json:"task_state,omitempty"` // of an A2A task, such as input-required
	Replies   int    `json:"replies,omitempty"`    // how many of the task's questions were answered
	// AtMS is when the answer came. Its process ends only after the service has settled.
	AtMS float64 `json:"at_ms,omitempty"`
	// Failure says why there was no whole answer.
	Failure string `json:"failure,omitempty"`
}

// String says what the service did, with no subject.
func (r Response) String() string {
	switch {
	case r.Failure != "":
		return "gave no whole answer (" + r.Failure + ")"
	case r.TaskState != "":
		return "left its task in the state " + r.TaskState
	}
	return fmt.Sprintf("answered with status %d", r.Status)
}

// An Ending is a reason for which Preflight ends an agent.
type Ending string

// The endings.
const (
	TimedOut   Ending = "timed_out"
	OverBudget Ending = "over_budget"
	Crashed    Ending = "crash"
	SetAside   Ending = "parked" // too many agents were waiting for people
)

// Output is text of which the middle may have been left out.
type Output struct {
	Head    string `json:"head"`
	Omitted int64  `json:"omitted,omitempty"` // bytes
	Tail    string `json:"tail,omitempty"`
}

// String joins head and tail, and marks what is missing between them.
func (o Output) String() string {
	if o.Omitted == 0 {
		return o.Head + o.Tail
	}
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", o.Head, o.Omitted, o.Tail)
}

// Join returns this text followed by the next. If both were cut, all between the two cuts is left out too.
func (o Output) Join(next Output) Output {
	switch {
	case o.Omitted == 0:
		return Output{o.String() + next.Head, next.Omitted, next.Tail}
	case next.Omitted == 0:
		return Output{o.Head, o.Omitted, o.Tail + next.String()}
	}
	return Output{o.Head, o.Omitted + int64(len(o.Tail)+len(next.Head)) + next.Omitted, next.Tail}
}

// MaxOutput is how many bytes of a stream conditions can see.
const MaxOutput = 4 << 20

// storedOutput is how many bytes of each end of a text a run folder keeps.
const storedOutput = 16 << 10

func (o *Output) trim() {
	text := o.Head + o.Tail
	if len(text) <= 2*storedOutput {
		return
	}
	head := strings.ToValidUTF8(text[:storedOutput], "")
	tail := strings.ToValidUTF8(text[len(text)-storedOutput:], "")
	*o = Output{strings.Clone(head), o.Omitted + int64(len(text)-len(head)-len(tail)), strings.Clone(tail)}
}

// Trim cuts the trial's long texts and its tables to the size that is stored. It comes after
// redaction, so that no cut falls inside a secret.
func (t *Trial) Trim() {
	t.trimFiles()
	t.trimTranscript()
	for i := range t.Processes {
		t.Processes[i].Stdout.trim()
		t.Processes[i].Stderr.trim()
	}
	for i := range t.Tables {
		t.Tables[i].trim()
	}
	for i := range t.Artifacts {
		t.Artifacts[i].Text.trim()
	}
	for i := range t.Verifications {
		t.Verifications[i].Output.trim()
	}
}

// An Artifact is a file that the scenario looked for.
type Artifact struct {
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
	Text   Output `json:"text,omitzero"`
	// Unreadable says why something that is there could not be read.
	Unreadable string `json:"unreadable,omitempty"`
}

// A Verification is the result of a verify command.
type Verification struct {
	Name     string `json:"name"`
	ExitCode int    `json:"exit_code"`
	Output   Output `json:"output,omitzero"`
	// Problem says why the command gave no exit code of its own.
	Problem string `json:"problem,omitempty"`
}

// A Leak is a secret found where it should not be.
type Leak struct {
	Secret string `json:"secret"` // its name
	Form   string `json:"form"`   // plain, URL-encoded or base64
	Where  string `json:"where"`
	Call   int    `json:"call,omitempty"`
}
