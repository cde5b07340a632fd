package agent

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/engine/record"
)

// A chat is a program that reads a line for each of the user's messages, and shows its prompt when it has answered.
type chat struct{}

func (chat) Run(ctx context.Context, run *Run) (process.Exit, error) {
	declared := run.Setting.Agent.Chat
	run.Setting.Own["PYTHONUNBUFFERED"] = "1" // or a prompt that Python prints would stay in its buffer
	if declared.Terminal {
		run.Setting.Own["TERM"] = "dumb" // so that it prints text, and moves no cursor
	}
	screen := newScreen(declared.Prompt)
	first := run.Input
	if slices.ContainsFunc(run.Setting.Agent.Command, func(word string) bool { return strings.Contains(word, "$("+inputName+")") }) {
		run.User.Open(first)
		first = nil // it is on the command line
	}
	started, err := run.launch("", &process.Chat{Terminal: declared.Terminal, Stdout: &screen.stdout, Stderr: &screen.stderr})
	if err != nil {
		return process.Exit{}, err
	}
	defer started.Abandon()
	err = run.takeTurns(ctx, started, screen, first)
	if run.Dismissed {
		run.letLeave(ctx, started, screen)
	}
	exit := run.reap(started)
	lastWords := screen.take()
	switch {
	case err != nil:
	case run.Dismissed:
		exit.Code = 0
		run.User.HearFarewell(lastWords)
	case !run.Session.prompted && ctx.Err() == nil && (run.EndedBy == "" || run.EndedBy == record.TimedOut):
		err = run.neverPrompted(exit)
	default:
		run.User.Hear(lastWords, 0)
	}
	if declared.Terminal && exit.Stdout.Omitted == 0 { // the user's words are not the agent's output
		var leaks []record.Leak
		exit.Stdout, leaks, _ = process.Read(strings.NewReader(screen.printed.String()), run.Redactor, "stdout")
		exit.Leaks = append(leaks, slices.DeleteFunc(exit.Leaks, func(leak record.Leak) bool { return leak.Where == "stdout" })...)
	}
	return exit, err
}

// takeTurns returns when the conversation is over, or the program has ended or must be ended.
func (r *Run) takeTurns(ctx context.Context, started *process.Process, screen *screen, message any) error {
	for {
		waiting := r.awaitPrompt(ctx, screen, started.Exited())
		if !waiting {
			return nil
		}
		r.Session.prompted = true
		r.User.Hear(screen.take(), 0)
		r.User.Open(message)
		if message == nil && !r.Gateway.HandedOff() {
			message = r.User.Next(ctx, 0)
		}
		if message == nil {
			r.Dismissed = true
			return nil
		}
		line := strings.Join(strings.FieldsFunc(user.Text(message), func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }), " ")
		if r.Setting.Agent.Chat.Terminal {
			if len(line) > longestTerminalLine() {
				return fmt.Errorf("a message of %d bytes is too long for a terminal, which takes %d; shorten it, or remove terminal = true", len(line), longestTerminalLine())
			}
			line = strings.ReplaceAll(line, "\t", " ") // a line editor would take it for a key
			screen.echo = line
		}
		started.Type(line)
		message = nil
	}
}

func longestTerminalLine() int {
	if runtime.GOOS == "linux" {
		return 4000
	}
	return 1000
}

// awaitPrompt reports whether the program waits for the user. It must have been still for a moment since its prompt,
// so that words which only look like one, or a call made right after it, are not taken to come after the user's answer.
func (r *Run) awaitPrompt(ctx context.Context, screen *screen, exited <-chan struct{}) (waiting bool) {
	const moment = 100 * time.Millisecond
	for {
		still := make(chan struct{})
		quiet, cancel := context.WithCancel(ctx)
		if screen.showsPrompt() {
			go func() {
				if r.Gateway.Quiet(quiet, time.Now(), moment) {
					close(still)
				}
			}()
		}
		changed := false
		select {
		case <-screen.changed:
			changed = true
		case <-still:
			waiting = true
		case <-exited:
		case <-ctx.Done():
		case <-r.Clock.Expired():
			r.EndedBy = record.TimedOut
		case r.EndedBy = <-r.Endings:
		}
		cancel()
		if !changed {
			return waiting
		}
	}
}

// letLeave gives the program time to finish its work, which is judged too. One that prompts again is not leaving, and gets less.
func (r *Run) letLeave(ctx context.Context, started *process.Process, screen *screen) {
	const idle, longest, afterPrompt = 3 * time.Second, 15 * time.Second, time.Second
	defer r.Clock.Pause()()
	started.EndInput()
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	go func() {
		defer cancel()
		r.Gateway.Quiet(ctx, time.Now(), idle)
	}()
	var stays <-chan time.Time
	for {
		select {
		case <-screen.changed:
			if stays == nil && screen.showsPrompt() {
				stays = time.After(afterPrompt)
			}
			continue
		case <-started.Exited():
		case <-ctx.Done():
		case <-stays:
		}
		return
	}
}

func (r *Run) neverPrompted(exit process.Exit) error {
	how := fmt.Sprintf("exited with %d", exit.Code)
	if r.EndedBy == record.TimedOut {
		how = "ran out of time"
	}
	advice, printed := "Correct the prompt; if it prints one only on a terminal, set terminal = true", "It printed nothing"
	if lines := exit.LastLines(10); lines != "" {
		printed = "It printed:\n" + strings.ToValidUTF8(lines[max(0, len(lines)-2000):], "")
	}
	return fmt.Errorf("the agent %s %s and never showed its prompt, %q. %s. %s", r.Setting.Agent.Name, how, r.Setting.Agent.Chat.Prompt, advice, printed)
}
