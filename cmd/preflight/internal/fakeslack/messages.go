package fakeslack

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// listedUsers is where a reaction's list of users is cut. Slack does not say where it cuts.
const listedUsers = 50

// A Message is a message as it stood at one moment.
type Message struct {
	TS string
	// Text is what a notification shows, and Shown is all the text of the blocks.
	Text, Shown string
	// Live lists the mentions and links that Slack would act on.
	Live      []string
	Reactions map[string][]string // users by emoji
	Updates   int

	blocks json.RawMessage
	polls  int
}

// A Reaction is one person's emoji.
type Reaction struct{ User, Emoji string }

// Approve is the reaction that approves.
func Approve(user string) Reaction { return Reaction{user, "white_check_mark"} }

// Reject is the reaction that rejects.
func Reject(user string) Reaction { return Reaction{user, "x"} }

// Messages returns the channel's messages, oldest first.
func (s *Server) Messages() (all []Message) {
	s.locked(func() {
		for _, m := range s.messages {
			snapshot := *m
			snapshot.Reactions = maps.Clone(m.Reactions)
			all = append(all, snapshot)
		}
	})
	return all
}

// Await waits for a message that shows all the texts.
func (s *Server) Await(texts ...string) (found Message) {
	s.t.Helper()
	testkit.Eventually(s.t, fmt.Sprintf("a message shows %q", texts), func() bool {
		return slices.ContainsFunc(s.Messages(), func(m Message) bool {
			found = m
			return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Shown, text) })
		})
	})
	return found
}

// React adds reactions to a message, all at the same instant.
func (s *Server) React(m Message, reactions ...Reaction) {
	s.locked(func() {
		for _, r := range reactions {
			s.message(m.TS).react(r)
		}
	})
}

// AwaitRead waits until the client has read the message's present reactions and come back for more.
func (s *Server) AwaitRead(m Message) {
	s.t.Helper()
	polls := func() (n int) {
		s.locked(func() { n = s.message(m.TS).polls })
		return n
	}
	before := polls()
	testkit.Eventually(s.t, "the reactions have been read twice", func() bool { return polls() >= before+2 })
}

// Delete removes a message, as an administrator can.
func (s *Server) Delete(m Message) {
	s.locked(func() { s.messages = slices.DeleteFunc(s.messages, func(o *Message) bool { return o.TS == m.TS }) })
}

func (m *Message) react(r Reaction) bool {
	if slices.Contains(m.Reactions[r.Emoji], r.User) {
		return false
	}
	m.Reactions[r.Emoji] = append(m.Reactions[r.Emoji], r.User)
	return true
}

func (s *Server) message(ts string) *Message {
	if i := slices.IndexFunc(s.messages, func(m *Message) bool { return m.TS == ts }); i >= 0 {
		return s.messages[i]
	}
	return nil
}

// addressed finds the message that a call names. Only posting accepts a channel's name.
func (s *Server) addressed(form url.Values, tsField string) (*Message, object) {
	if form.Get("channel") != Channel {
		return nil, refuse("channel_not_found")
	}
	if m := s.message(form.Get(tsField)); m != nil {
		return m, nil
	}
	return nil, refuse("message_not_found")
}

func (s *Server) postMessage(form url.Values) object {
	if channel := form.Get("channel"); channel != Channel && strings.TrimPrefix(channel, "#") != ChannelName {
		return refuse("channel_not_found")
	}
	m := &Message{
		TS:        fmt.Sprintf("%d.%06d", time.Now().Unix(), len(s.calls["chat.postMessage"])),
		Reactions: map[string][]string{},
	}
	if refusal := s.fill(m, form); refusal != nil {
		return refusal
	}
	s.messages = append(s.messages, m)
	return object{"channel": Channel, "ts": m.TS}
}

func (s *Server) update(form url.Values) object {
	m, refusal := s.addressed(form, "ts")
	if refusal == nil {
		refusal = s.fill(m, form)
	}
	if refusal != nil {
		return refusal
	}
	m.Updates++
	return object{"channel": Channel, "ts": m.TS}
}

// fill sets a message's content, unless it breaks a limit.
func (s *Server) fill(m *Message, form url.Values) object {
	text, blocks := form.Get("text"), form.Get("blocks")
	content := read(blocks)
	code := ""
	switch {
	case text == "" && blocks == "":
		code = "no_text"
	case utf8.RuneCountInString(text) > 4000:
		code = "msg_too_long"
	case len(blocks) > 11000:
		code = "msg_blocks_too_long"
	case len(content.problems) > 0:
		code = "invalid_blocks"
	}
	if code != "" {
		s.violate("a message was refused with %s %q", code, content.problems)
		return refuse(code)
	}
	content.markup(text, form.Get("parse") == "none" && !form.Has("link_names"))
	m.Text, m.Shown, m.Live, m.blocks = text, content.shown.String(), content.live, nil
	if blocks != "" {
		m.blocks = json.RawMessage(blocks)
	}
	return nil
}

func (s *Server) history(form url.Values) object {
	if form.Get("channel") != Channel {
		return refuse("channel_not_found")
	}
	messages := []object{}
	for _, m := range slices.Backward(s.messages) {
		messages = append(messages, object{"type": "message", "user": Bot, "ts": m.TS, "text": m.Text, "blocks": m.blocks})
	}
	return object{"messages": messages}
}

func (s *Server) addReaction(form url.Values) object {
	m, refusal := s.addressed(form, "timestamp")
	if refusal != nil {
		return refusal
	}
	if !m.react(Reaction{Bot, form.Get("name")}) {
		return refuse("already_reacted")
	}
	return object{}
}

func (s *Server) getReactions(form url.Values) object {
	m, refusal := s.addressed(form, "timestamp")
	if refusal != nil {
		return refusal
	}
	if full := form.Get("full"); full != "true" && full != "1" {
		s.violate("reactions.get was called without full=true")
	}
	m.polls++
	reactions := []object{}
	for _, emoji := range slices.Sorted(maps.Keys(m.Reactions)) {
		users := m.Reactions[emoji]
		reactions = append(reactions, object{"name": emoji, "count": len(users), "users": users[:min(len(users), listedUsers)]})
	}
	return object{"type": "message", "channel": Channel, "message": object{"ts": m.TS, "reactions": reactions}}
}
