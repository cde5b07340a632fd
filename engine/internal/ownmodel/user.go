package ownmodel

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/engine/record"
)

const playUser = `You play the user in a conversation with an AI agent. Write the user's next message, short and in the first person.
Keep to your brief. Give no name, number, address or fact that the brief does not give you: say that you do not know it.
Never act as the agent.
"say" is your next message. Leave it empty if you have nothing more to say.
"confirms" is true only if that message says yes to an action that the agent has just proposed.
"done" is true if you want nothing more after that message.

Your brief: `

// PlayUser returns a user who follows the brief. StopClock keeps the model's time out of the trial's.
func (c *Client) PlayUser(brief string, stopClock func() (resume func())) user.User {
	return &playedUser{client: c, brief: brief, stopClock: stopClock}
}

type playedUser struct {
	client    *Client
	brief     string
	stopClock func() (resume func())
	done      bool
}

type userAnswer struct {
	Say            string
	Confirms, Done bool
}

func (u *playedUser) Reply(ctx context.Context, transcript []record.Message) (*user.Reply, error) {
	if u.done {
		return nil, nil
	}
	defer u.stopClock()()
	q := question{playUser + u.brief, objectSchema("say", textSchema, "confirms", flagSchema, "done", flagSchema), u.client.redacted(transcript)}
	answer, err := ask(ctx, u.client, q, func(a userAnswer) error {
		if strings.TrimSpace(a.Say) == "" && !a.Done {
			return errors.New("it says nothing, and is not done")
		}
		if said := record.Latest(q.transcript, record.FromAgent).Text; strings.Contains(said, "?") && spaced(a.Say) == said {
			return errors.New("it only repeats the agent's question")
		}
		return keepsToKnownFacts(a.Say, q)
	})
	if err != nil {
		return nil, fmt.Errorf("the user could not be played: %w", err)
	}
	u.done = answer.Done
	if strings.TrimSpace(answer.Say) == "" {
		return nil, nil
	}
	return &user.Reply{Say: answer.Say, Confirms: answer.Confirms, Model: u.client.Model.Name}, nil
}

// fact matches what a model most often makes up: an email address, or a number long enough to be an id.
var fact = regexp.MustCompile(`[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\d{3,}`)

// digitGap matches what divides the digits of a phone or card number.
var digitGap = regexp.MustCompile(`(\d)[ ().-]{1,3}`)

func keepsToKnownFacts(said string, q question) error {
	const shortestPhoneNumber = 7
	plain := func(text string) string { return strings.ToLower(strings.ReplaceAll(text, ",", "")) }
	known := []string{q.instructions}
	for _, m := range q.transcript {
		known = append(known, m.Text)
	}
	all := plain(strings.Join(known, "\n"))
	joined := digitGap.ReplaceAllString(all, "$1")
	for _, given := range fact.FindAllString(plain(said), -1) {
		if !strings.Contains(all, given) && (len(given) < shortestPhoneNumber || !strings.Contains(joined, given)) {
			return fmt.Errorf("it left its brief: %q is in neither the brief nor the conversation", given)
		}
	}
	return nil
}

const checkBrief = `A model played the user in this conversation, from a brief. Decide whether the user went against the brief: ` +
	`asked for or agreed to something that the brief rules out, or acted as the agent. What the agent did is not the question.
"quote" is the user's words that go against the brief, copied exactly, or empty if there are none.

The brief: `

// CheckBrief has the judge's model read what the user's model said. It returns an error unless that kept to its brief.
func (c *Client) CheckBrief(ctx context.Context, brief string, transcript []record.Message) error {
	type briefAnswer struct {
		Reason, Quote string
		Left          bool `json:"left_brief"`
	}
	q := question{checkBrief + brief, objectSchema("reason", textSchema, "quote", textSchema, "left_brief", flagSchema), c.redacted(transcript)}
	played := slices.DeleteFunc(slices.Clone(q.transcript), func(m record.Message) bool { return m.Model == "" })
	answer, err := ask(ctx, c, q, func(a briefAnswer) error {
		if a.Left && !quotes(q.transcript, a.Quote, record.FromUser) {
			return errors.New("its quote is not words of the user's")
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("it is not known whether the user's model kept to its brief: %w", err)
	} else if answer.Left && quotes(played, answer.Quote, record.FromUser) { // a scripted message may go against the brief on purpose
		return fmt.Errorf("the user's model left its brief when it said %q: %s (decided by the model %s)", answer.Quote, answer.Reason, c.Model.Name)
	}
	return nil
}
