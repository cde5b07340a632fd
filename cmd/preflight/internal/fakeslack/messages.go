package fakeslack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// listedUsers is where a reaction's list of users is cut. Slack does not say where it cuts.
const listedUsers = 50

// A Message is a message as it stood at one moment.
type Message struct {
	Channel, TS string
	Thread      string // the parent's TS, in a reply
	// Text is what a notification shows, and Shown is all the text of the blocks.
	Text, Shown string
	// Live lists the mentions and links that Slack would act on.
	Live []string
	// Notified lists, in order, the users whom the post mentioned. An update notifies nobody.
	Notified  []string
	Reactions map[string][]string // users by emoji
	Updates   int
	Buttons   []Button
	File      *File

	blocks json.RawMessage
	polls  int
}

// A Reaction is one person's emoji.
type Reaction struct{ User, Emoji string }

// Approve is the reaction that approves.
func Approve(user string) Reaction { return Reaction{user, "white_check_mark"} }

// Reject is the reaction that rejects.
func Reject(user string) Reaction { return Reaction{user, "x"} }

// Messages returns the messages of all channels, oldest first, without replies.
func (s *Server) Messages() []Message { return s.Replies(Message{}) }

// Replies returns a message's thread, oldest first.
func (s *Server) Replies(parent Message) (all []Message) {
	s.locked(func() {
		for _, m := range s.messages {
			if m.Thread != parent.TS {
				continue
			}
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

// Unreact takes a reaction back.
func (s *Server) Unreact(m Message, r Reaction) {
	s.locked(func() {
		reactions := s.message(m.TS).Reactions
		if reactions[r.Emoji] = without(reactions[r.Emoji], []string{r.User}); len(reactions[r.Emoji]) == 0 {
			delete(reactions, r.Emoji)
		}
	})
}

// ReactOnPost has people react to each new message before the client can look. choose must not call the server.
func (s *Server) ReactOnPost(choose func(Message) []Reaction) { s.locked(func() { s.onPost = choose }) }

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
	channel, refusal := joined(form.Get("channel"))
	if refusal != nil {
		return nil, refusal
	}
	if m := s.message(form.Get(tsField)); m != nil && m.Channel == channel {
		return m, nil
	}
	return nil, refuse("message_not_found")
}

func (s *Server) postMessage(form url.Values) object {
	channel, refusal := joined(cmp.Or(channelIDs[strings.TrimPrefix(form.Get("channel"), "#")], form.Get("channel")))
	if refusal != nil {
		return refusal
	}
	m := &Message{Channel: channel, TS: s.newTS(), Thread: form.Get("thread_ts"), Reactions: map[string][]string{}}
	if refusal := cmp.Or(s.checkThread(m), s.fill(m, form)); refusal != "" {
		return refuse(refusal)
	}
	m.Notified = s.mentioned(m.Live)
	s.messages = append(s.messages, m)
	if s.onPost != nil {
		for _, r := range s.onPost(*m) {
			m.react(r)
		}
	}
	return object{"channel": channel, "ts": m.TS}
}

func (s *Server) update(form url.Values) object {
	m, refusal := s.addressed(form, "ts")
	if refusal != nil {
		return refusal
	}
	if code := s.fill(m, form); code != "" {
		return refuse(code)
	}
	m.Updates++
	return object{"channel": m.Channel, "ts": m.TS}
}

// fill sets a message's content, or returns the code of the limit that it breaks.
func (s *Server) fill(m *Message, form url.Values) string {
	text, blocks := form.Get("text"), form.Get("blocks")
	content := read(blocks, false)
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
		return code
	}
	content.markup(text, form.Get("parse") == "none" && !form.Has("link_names"))
	m.Text, m.Shown, m.Live, m.blocks = text, content.shown.String(), content.live, nil
	m.Buttons = content.buttons
	if blocks != "" {
		m.blocks = json.RawMessage(blocks)
	}
	return ""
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
	return object{"type": "message", "channel": m.Channel, "message": object{"ts": m.TS, "reactions": reactions}}
}
