package trial

import (
	"context"
	"encoding/json"
	"math"
	"path/filepath"
	"time"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// A Debugger follows one trial as it happens. Such a trial has no timeout, and keeps its folder.
type Debugger struct {
	process.Debug
	// Called and Said are given copies, with secrets redacted.
	Called func(*record.Call)
	Said   func(record.Message)
	Kept   func(dir string)
}

func (e *execution) timeout() time.Duration {
	if e.config.Debugger != nil {
		return math.MaxInt64
	}
	return e.job.Scenario.Timeout
}

// startedElsewhere reports whether a person starts the agent, which is then not isolated.
func (e *execution) startedElsewhere() bool {
	return e.config.Debugger != nil && e.config.Debugger.Elsewhere != nil
}

// openDebugger comes right after the folder, and so takes it away before the pool can.
func (e *execution) openDebugger(context.Context) (closer func(), err error) {
	d := e.config.Debugger
	if d == nil {
		return nil, nil
	}
	e.debug = new(d.Debug)
	e.debug.StdoutFile = filepath.Join(e.folder.Temp, "stdout")
	e.variables["PYTHONUNBUFFERED"] = "1"
	if d.Terminal != nil {
		err = e.folder.LeadPdbToTerminal()
	}
	return func() {
		if dir, err := e.folder.Keep(); err == nil {
			d.Kept(dir)
		}
	}, err
}

func (e *execution) showCall(call *record.Call) {
	if e.config.Debugger == nil {
		return
	}
	var shown record.Call
	if data, err := json.Marshal(call); err == nil && jsonvalue.Unmarshal(data, &shown) == nil {
		e.config.Redactor.Struct(&shown)
		e.config.Debugger.Called(&shown)
	}
}

// showMessage leaves out the agent's words and the first message, which are its output and its input.
func (e *execution) showMessage(m record.Message) {
	if e.config.Debugger != nil && (m.Reply > 0 || m.Model != "") {
		m.Text = e.config.Redactor.String(m.Text)
		e.config.Debugger.Said(m)
	}
}
