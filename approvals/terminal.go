package approvals

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/preflight/preflight/approvals/internal/display"
)

var errNoInput = errors.New("the terminal's input ended before an answer; script the approval, or use Slack")

type terminal struct {
	out      io.Writer
	pause    func() (resume func())
	keyboard bool
	voter    string
	// lines starts reading on first use: a background job that reads its terminal is stopped.
	lines func() <-chan string

	turn chan struct{} // held while a prompt is up; guards unanswered
	// unanswered says that the last prompt closed without an answer, so the next line may be meant for it.
	unanswered bool
}

// NewTerminal returns an approver that asks the local user, one request at a
// time. It calls pause, if there is one, for as long as a prompt is up.
func NewTerminal(in io.Reader, out io.Writer, pause func() (resume func())) Approver {
	t := &terminal{out: out, pause: pause, voter: "local user", turn: make(chan struct{}, 1)}
	if file, ok := in.(*os.File); ok {
		t.keyboard = term.IsTerminal(int(file.Fd()))
	}
	if me, err := user.Current(); err == nil {
		t.voter = cmp.Or(me.Username, t.voter)
	}
	t.lines = sync.OnceValue(func() <-chan string {
		lines := make(chan string)
		go readLines(in, lines)
		return lines
	})
	return t
}

// readLines drops a last line with no newline, since the user never pressed Enter.
func readLines(in io.Reader, lines chan<- string) {
	defer close(lines)
	for reader := bufio.NewReader(in); ; {
		line, err := reader.ReadString('\n')
		if err != nil {
			return
		}
		lines <- strings.TrimSpace(line)
	}
}

func (t *terminal) Name() string { return "terminal" }

func (t *terminal) Ask(ctx context.Context, ticket *Ticket) error {
	if quorum := ticket.Policy.Quorum; quorum > 1 {
		return fmt.Errorf("policy %q needs a quorum of %d, and the terminal is one vote; use Slack, or script the approval", ticket.Policy.Name, quorum)
	}
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ticket.Done():
		return nil
	case <-ctx.Done():
		return nil
	}
	if t.keyboard || t.unanswered {
		t.discardTyped(ctx, ticket)
	}
	if ctx.Err() != nil || ticket.Decision().Result != Pending {
		return nil
	}
	if t.pause != nil {
		defer t.pause()()
	}
	if _, err := io.WriteString(t.out, describe(ticket)); err != nil {
		return fmt.Errorf("cannot show the request on the terminal: %w", err)
	}
	return t.prompt(ctx, ticket)
}

// discardTyped drops lines typed before the request was shown, so that they cannot answer it.
func (t *terminal) discardTyped(ctx context.Context, ticket *Ticket) {
	const quiet = 150 * time.Millisecond
	for {
		select {
		case _, ok := <-t.lines():
			if ok {
				continue
			}
		case <-time.After(quiet):
		case <-ticket.Done():
		case <-ctx.Done():
		}
		return
	}
}

func (t *terminal) prompt(ctx context.Context, ticket *Ticket) error {
	for {
		fmt.Fprint(t.out, "Approve? [y, or n and an optional reason] ")
		select {
		case line, ok := <-t.lines():
			if !ok {
				fmt.Fprint(t.out, "\nNot decided: the input ended.\n\n")
				return errNoInput
			}
			vote, understood := parseAnswer(line)
			vote.Voter = t.voter
			switch {
			case t.unanswered:
				t.unanswered = false
				fmt.Fprintln(t.out, "That may have been meant for the request that expired. Answer again for this one.")
			case !understood:
				fmt.Fprintln(t.out, `Type "y" to approve, or "n" to reject, as in "n the amount is too high".`)
			default:
				if counted := ticket.Cast(vote); counted {
					fmt.Fprintf(t.out, "Request %s.\n\n", ticket.Decision().Result)
					return nil
				}
			}
		case <-ticket.Done():
			t.unanswered = true
			fmt.Fprintf(t.out, "\nRequest %s.\n\n", ticket.Decision().Result)
			return nil
		case <-ctx.Done():
			fmt.Fprint(t.out, "\nRequest withdrawn: the run ended.\n\n")
			return nil
		}
	}
}

func parseAnswer(line string) (vote Vote, understood bool) {
	word, rest, _ := strings.Cut(line, " ")
	switch strings.ToLower(word) {
	case "y", "yes":
		// "yes but only half" is not an approval of what was shown.
		return Vote{Approve: true}, rest == ""
	case "n", "no", "n,", "no,":
		return Vote{Reason: display.Prose(rest)}, true
	}
	return Vote{}, false
}

func describe(ticket *Ticket) string {
	var text strings.Builder
	row := func(label string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintf(&text, "  %-10s %s\n", label, display.Line(line))
			label = ""
		}
	}
	text.WriteString("\nApproval needed\n")
	row("Scenario", ticket.Scenario)
	row("Agent", ticket.Agent)
	row("Before", ticket.Recent...)
	if ticket.UserSaid != "" {
		row("User said", ticket.UserSaid)
	}
	row("Policy", ticket.Policy.Name)
	if ticket.Policy.Description != "" {
		row("", display.Prose(ticket.Policy.Description))
	}
	row("Because", display.Values(ticket.Values)...)
	row("Tool", ticket.Tool+" ("+display.Reach(ticket.Real)+")")
	row("Arguments", display.Args(ticket.Args)...)
	row("Expires", "in "+time.Until(ticket.Expires).Round(time.Second).String())
	return text.String()
}
