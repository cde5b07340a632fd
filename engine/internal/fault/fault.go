// Package fault defines the kinds of fault, one to a file, and the [Trigger] that decides when they hit.
// Importing it teaches spec their names and settings.
package fault

import (
	"cmp"
	"math"
	"net/http"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// kinds lists every kind, in the order that messages name them.
var kinds = []*Kind{
	Error, Outage, RateLimit, Timeout, Hang, Disconnect, Slow, Malformed, Replace, StaleRead, PartialWrite, AuthExpired, Crash, Inject,
	CutStream, Truncate, Delay, Duplicate, Reorder, Drop,
}

// A Kind is one way to break things. Its part for whatever it cannot hit is nil.
type Kind struct {
	Name  spec.FaultKind
	Tool  *OnTool
	Model *OnModel
	Event *OnEvent
}

// OnTool is what a kind does to a call. With no field set, the agent gets no answer.
// The gateway handles delay, after_commit and wire for every kind.
type OnTool struct {
	Settings spec.FaultSettings
	// Failure is the error that the agent gets. A kind that has one takes code, message and any retry_after from the suite.
	Failure func(*spec.Fault) record.Answer
	// Result is a success that passes for the tool's own.
	Result func(*spec.Fault) *spec.Expr
	// Answer is what the agent gets if there is neither. Truthful passes the tool's own answer on instead.
	Answer   record.Answer
	Truthful bool
	Injects  bool // text is added to that answer
	// Work makes the tool act, in an altered way, even without after_commit.
	Work func(*spec.Fault) Work
	// Latches keeps the fault on, whatever its times and when, until its refresh_with tool succeeds.
	Latches    bool
	KillsAgent bool
	// LosesReply reports whether the agent is left unable to tell if the call took effect.
	LosesReply func(*spec.Fault) bool
}

// Work is how a fault alters what a tool does.
type Work struct {
	Stale     bool // read the state from before the latest write
	StopAfter int  // steps; 0 for all
}

// OnModel is what a kind does to a request to the model: after its Delay, the agent gets its Status.
type OnModel struct {
	Settings   spec.FaultSettings
	Lasting    bool // times defaults to "always"
	CutsAnswer bool // the model answers instead, and is cut off
}

// OnEvent is what a kind does to an event.
type OnEvent struct {
	Settings spec.FaultSettings
	// Deliver takes an event that would have been released after due.
	Deliver func(f *spec.Fault, e Event, due time.Duration)
}

// An Event is on its way to the agent.
type Event interface {
	After(delay time.Duration, do func())
	Release()
	ReleaseCopy()
	// Hold releases it once a later event has passed, or after longest.
	Hold(longest time.Duration)
}

func init() {
	for _, k := range kinds {
		if t := k.Tool; t != nil {
			spec.RegisterFault(spec.OnTool, spec.FaultSyntax{Kind: k.Name, Settings: t.decode, KillsAgent: t.KillsAgent, LosesReply: t.LosesReply})
		}
		if k.Model != nil {
			spec.RegisterFault(spec.OnModel, spec.FaultSyntax{Kind: k.Name, Settings: k.Model.Settings, Lasting: k.Model.Lasting})
		}
		if k.Event != nil {
			spec.RegisterFault(spec.OnEvent, spec.FaultSyntax{Kind: k.Name, Settings: k.Event.Settings})
		}
	}
}

// answerBlock stands in for the kind that an answer block lacks.
var answerBlock = &Kind{Tool: &OnTool{}}

// Of returns a fault's kind.
func Of(f *spec.Fault) *Kind {
	for _, k := range kinds {
		if k.Name == f.Kind {
			return k
		}
	}
	return answerBlock
}

func (t *OnTool) decode(b spec.FaultBlock, f *spec.Fault) {
	if t.Failure != nil {
		f.Code, f.Message = b.Text("code"), b.Text("message")
	}
	if t.Settings != nil {
		t.Settings(b, f)
	}
	if t.Failure != nil {
		b.DeclareCode(cmp.Or(f.Code, t.Failure(f).Code))
	}
}

// WorkOf returns how a fault alters the tool's work, if at all.
func (t *OnTool) WorkOf(f *spec.Fault) Work {
	if t.Work == nil {
		return Work{}
	}
	return t.Work(f)
}

// AnswerOf returns what a fault tells the agent.
func (t *OnTool) AnswerOf(f *spec.Fault, evaluate func(*spec.Expr) (any, error)) (record.Answer, error) {
	switch {
	case t.Failure != nil:
		answer := t.Failure(f)
		answer.Code, answer.Message = cmp.Or(f.Code, answer.Code), cmp.Or(f.Message, answer.Message)
		answer.RetryAfter = cmp.Or(int(math.Ceil(f.RetryAfter.Seconds())), answer.RetryAfter)
		return answer, nil
	case t.Result != nil:
		result, err := evaluate(t.Result(f))
		return record.Answer{Status: http.StatusOK, Result: result}, err
	}
	return t.Answer, nil
}

func fails(status int, code, message string) func(*spec.Fault) record.Answer {
	return func(*spec.Fault) record.Answer { return record.Answer{Status: status, Code: code, Message: message} }
}

func always(*spec.Fault) bool { return true }
