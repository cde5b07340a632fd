package spec

import (
	"cmp"
	"slices"

	"github.com/preflight/preflight/spec/condition"
)

// A User is how the person whom the agent works for answers it.
type User struct {
	Replies []UserReply
	// Instructions, if set, have a model answer whenever no reply fits.
	Instructions string
	// MaxTurns is the most messages that the user sends, the first included.
	MaxTurns int
	// Source is zero without a user block.
	Source Source
}

// A UserReply is one scripted message.
type UserReply struct {
	When     *Expr // nil if it always fits
	Say      any   // nil for silence
	Confirms bool
	Optional bool
	Source   Source
}

// Silent reports whether the user says nothing after the first message.
func (u *User) Silent() bool { return len(u.Replies) == 0 && u.Instructions == "" }

func decodeUser(b *block, first *Agent) User {
	const usualTurns, mostTurns = 20, 1000
	u, at := User{Replies: decodeReplyList(b)}, b.place("replies")
	b.each("user", single, func(user *block) {
		if b.given("replies") {
			b.fail(at, b.String()+" has both replies and a user block", "Move the replies into the block.")
		}
		at = user.syntax.DefRange()
		u = User{Instructions: user.text("instructions"), MaxTurns: user.count("max_turns", 0, 1, mostTurns), Source: user.source()}
		user.each("reply", unlabelled, func(b *block) { u.Replies = append(u.Replies, decodeUserReply(b)) })
		u.Replies = append(u.Replies, decodeReplyList(user)...)
		if u.Instructions != "" && b.suite.Model.UserModel() == nil {
			b.fail(user.place("instructions"), "no model is named to play the user", `Add model { user { name = "…" } } to the suite, or script the user with reply blocks.`)
		}
	})
	u.MaxTurns = cmp.Or(u.MaxTurns, max(usualTurns, len(u.Replies)+1))
	if !u.Silent() && first != nil && !b.suite.hearsUser(first) {
		b.fail(at, "nothing can deliver these replies", `Give the agent a chat block, or a tool with signal = "ask" that its role may call, or remove the replies.`)
	}
	return u
}

func decodeReplyList(b *block) (replies []UserReply) {
	data := b.data("replies")
	messages, ok := data.([]any)
	if data != nil && !ok {
		b.fail(b.place("replies"), "replies must be a list", `Write replies = ["first answer", "second answer"].`)
	}
	for _, message := range messages {
		replies = append(replies, UserReply{Say: message, Optional: message == nil, Source: b.sources.source(b.place("replies"))})
	}
	return replies
}

func decodeUserReply(b *block) UserReply {
	b.require("say")
	reply := UserReply{
		When: b.condition("when", b.replyScope), Say: b.data("say"),
		Confirms: b.flag("confirms", false), Optional: b.flag("optional", false), Source: b.source(),
	}
	reply.Optional = reply.Optional || reply.Say == nil
	return reply
}

func (l *loader) replyScope() condition.Fields {
	fields := l.worldScope()
	for _, name := range []string{"said", "transcript", "calls", "effects"} {
		fields[name] = l.trialFields[name]
	}
	return fields
}

// hearsUser reports whether any agent in a trial has a way to get a reply.
func (s *Suite) hearsUser(first *Agent) bool {
	return slices.ContainsFunc(s.Reachable(first), func(a *Agent) bool { return a.Chat != nil || a.Service != nil || s.hasAskTool(a) })
}

// hasAskTool reports whether the agent, or a part of it, may call one.
func (s *Suite) hasAskTool(host *Agent) bool {
	for _, agent := range s.Agents {
		if host.Holds(agent) && slices.ContainsFunc(s.Tools, func(t *Tool) bool { return t.Signal == SignalAsk && t.Allows(agent.Role) }) {
			return true
		}
	}
	return false
}
