package run

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/creack/pty"
	"github.com/kballard/go-shellquote"
	"golang.org/x/term"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// A Debug runs one trial on the user's terminal, with no timeout.
type Debug struct {
	Streams        console.Streams
	Path, Scenario string
	Load           spec.Options
	Seed           int64
	Replay         string // a folder of cassettes
	Wait           bool   // the user starts the agent
	Location       runs.Location
}

// Run prints each call as it happens, and ends with the verdict.
func (d Debug) Run(ctx context.Context) error {
	base := Run{
		Streams: d.Streams, Path: d.Path, Load: d.Load, Seed: d.Seed, Replay: d.Replay, Approvals: record.DefaultApprovals,
		Selection: record.Selection{Only: []string{d.Scenario}, Trials: 1},
	}
	suite, plan, err := base.Plan(ctx)
	if err == nil {
		err = d.check(suite, plan)
	}
	if err != nil {
		return err
	}
	look := console.TerminalOptions(d.Streams.Out)
	look.Live = false // it would draw over the debugger
	printer, keys := terminal.New(d.Streams.Out, look), &keyboard{in: d.Streams.In}
	debugger := &engine.Debugger{Called: printer.Call, Said: printer.Said, Kept: func(dir string) { printer.Plain("The trial's folder is kept in " + dir) }}
	debugger.Output = func() io.WriteCloser {
		return &lineWriter{print: func(line string) { printer.Output(plan.Redact(line)) }}
	}
	if d.Wait {
		debugger.Elsewhere = awaiter{printer, keys, plan}.await
	} else if screen, agents, err := pty.Open(); err == nil { // Windows has none, and --wait serves there
		defer screen.Close()
		defer agents.Close()
		if _, err := term.MakeRaw(int(agents.Fd())); err != nil { // the user's own terminal edits and echoes
			return err
		}
		go func() { _, _ = io.Copy(d.Streams.Out, screen) }()
		debugger.Terminal = agents
		keys.sendTo(func(line string) { _, _ = screen.WriteString(line) })
	}
	manifest := plan.Manifest(d.Path, base.stored())
	manifest.Purpose, manifest.Gate = "debugging", nil
	writer, err := d.Location.Create(manifest)
	if err != nil {
		return err
	}
	broker := approvals.NewBroker(d.approver(keys, printer), approvals.TrustScripts)
	failure := plan.Run(ctx, writer, engine.Options{Parallel: 1, Broker: broker, Progress: printer, Debugger: debugger})
	broker.Close()
	return conclude(ctx, d.Streams, writer, printer, nil, failure)
}

func (d Debug) check(suite *spec.Suite, plan *engine.Plan) error {
	const mostNamed = 10
	scenarios := plan.Scenarios()
	if len(scenarios) > 1 {
		var ids []string
		for _, s := range scenarios[:min(len(scenarios), mostNamed)] {
			ids = append(ids, shellquote.Join(plan.Redact(s.ID)))
		}
		return fmt.Errorf("%q is %d scenarios, and debug runs one; name it in full, as one of: %s", d.Scenario, len(scenarios), strings.Join(ids, " "))
	}
	if !d.Wait {
		return nil
	}
	for _, a := range suite.Reachable(scenarios[0].Agent) {
		if a.Chat != nil && a.Service == nil {
			return fmt.Errorf("the agent %s is a chat, whose user cannot be played unless Preflight starts it; leave out --wait", a.Name)
		}
	}
	return nil
}

// approver takes the keyboard for as long as its question is up. It is nil unless somebody is there.
func (d Debug) approver(keys *keyboard, printer *terminal.Printer) approvals.Approver {
	if !console.IsTerminal(d.Streams.In) {
		return nil
	}
	answers, typed := io.Pipe()
	return approvals.NewTerminal(answers, d.Streams.Err, func() (resume func()) {
		giveBack, unpause := keys.sendTo(func(line string) { _, _ = io.WriteString(typed, line) }), printer.Pause()
		return func() {
			giveBack()
			unpause()
		}
	})
}

// A lineWriter prints whole lines, in which a secret can be found.
type lineWriter struct {
	print func(line string)
	rest  []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		w.rest = append(w.rest, piece...)
		if piece[len(piece)-1] == '\n' || len(w.rest) > record.MaxOutput {
			_ = w.Close()
		}
	}
	return len(data), nil
}

// Close prints what is left.
func (w *lineWriter) Close() error {
	if len(w.rest) > 0 {
		w.print(strings.TrimRight(string(w.rest), "\r\n"))
	}
	w.rest = w.rest[:0]
	return nil
}
