package user

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/condition"
)

// Config is what a conversation needs from its trial.
type Config struct {
	// Users are asked in order, until one has a reply.
	Users    []User
	MaxTurns int
	// Moment returns the trial's time, and how many calls have arrived.
	Moment func() (ms float64, calls int)
	// Overrun ends an agent whose user would go on past MaxTurns. Fail ends the trial as an error.
	Overrun func()
	Fail    func(error)
	// Said, if set, is told of each message.
	Said func(record.Message)
}

// A Conversation is all that the user and the agents of one execution say. It is safe for concurrent use.
type Conversation struct {
	config   Config
	replying sync.Mutex // held while a user thinks

	mu         sync.Mutex // never held during a call to the config's functions
	opened     bool
	transcript []record.Message
	turns      int
	lastReply  any
}

// NewConversation returns one in which nothing has been said.
func NewConversation(config Config) *Conversation {
	if config.Moment == nil {
		config.Moment = func() (float64, int) { return 0, 0 }
	}
	return &Conversation{config: config}
}

// Text returns a message as the transcript has it: a string as it is, and anything else as JSON.
func Text(message any) string {
	if text, ok := message.(string); ok || message == nil {
		return text
	}
	return condition.Show(message)
}

// Open notes the user's first message. After a restart or a handoff it does nothing.
func (c *Conversation) Open(input any) {
	c.mu.Lock()
	first := !c.opened
	c.opened = true
	c.mu.Unlock()
	if first && input != nil {
		c.add(record.Message{Role: record.FromUser, Text: Text(input)}, nil)
	}
}

// Hear notes the agent's words. Call is the number of the ask call that holds them, or 0.
func (c *Conversation) Hear(words string, call int) {
	c.hear(record.Message{Text: words, Call: call})
}

// HearFarewell notes what a chat printed after its input had ended.
func (c *Conversation) HearFarewell(words string) {
	c.hear(record.Message{Text: words, Farewell: true})
}

func (c *Conversation) hear(m record.Message) {
	if m.Role, m.Text = record.FromAgent, strings.TrimSpace(WithoutEscapes(m.Text)); m.Text != "" {
		c.add(m, nil)
	}
}

var escapes = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\)|[ -/]*[0-~])`)

// WithoutEscapes removes a terminal's escape sequences, such as colours.
func WithoutEscapes(text string) string { return escapes.ReplaceAllString(text, "") }

// Next returns the user's next message, or nil if there is none. Call is as for [Conversation.Hear].
func (c *Conversation) Next(ctx context.Context, call int) any {
	c.replying.Lock()
	defer c.replying.Unlock()
	for _, u := range c.config.Users {
		switch reply, err := u.Reply(ctx, c.Transcript()); {
		case ctx.Err() != nil && err != nil:
			return nil
		case err != nil:
			c.config.Fail(err)
			return nil
		case reply == nil:
		case reply.Say == nil:
			return nil
		case c.Turns() >= c.config.MaxTurns:
			c.config.Overrun()
			return nil
		default:
			c.add(record.Message{Role: record.FromUser, Text: Text(reply.Say), Call: call, Confirms: reply.Confirms, Reply: reply.Scripted, Model: reply.Model}, reply.Say)
			return reply.Say
		}
	}
	return nil
}

func (c *Conversation) add(message record.Message, reply any) {
	message.AtMS, message.CallsBefore = c.config.Moment()
	if c.config.Said != nil {
		c.config.Said(message)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.transcript = append(c.transcript, message)
	if message.Role == record.FromUser {
		c.turns, c.lastReply = c.turns+1, reply
	}
}

// Turns returns how many messages the user has sent.
func (c *Conversation) Turns() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.turns
}

// LastReply returns the user's latest message, or nil if that is the first.
func (c *Conversation) LastReply() any {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lastReply
}

// Transcript returns all that has been said. The caller must not change it.
func (c *Conversation) Transcript() []record.Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.transcript)
}

// Confirms reports whether the user's latest message is a yes.
func (c *Conversation) Confirms() bool {
	return record.Latest(c.Transcript(), record.FromUser).Confirms
}
