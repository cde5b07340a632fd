package fakeslack

import (
	"net/url"
	"slices"
)

var channelIDs = map[string]string{ChannelName: Channel, OtherChannelName: OtherChannel, "unjoined": UnjoinedChannel}

// joined refuses any id but that of a channel which the app is in.
func joined(id string) (string, object) {
	switch id {
	case Channel, OtherChannel:
		return id, nil
	case UnjoinedChannel:
		return "", refuse("not_in_channel")
	}
	return "", refuse("channel_not_found")
}

func (s *Server) channelInfo(form url.Values) object {
	for name, id := range channelIDs {
		if id == form.Get("channel") {
			return object{"channel": object{"id": id, "name": name, "is_channel": true, "is_member": id != UnjoinedChannel}}
		}
	}
	return refuse("channel_not_found")
}

// checkThread returns an error code for a reply whose parent is not in its channel.
func (s *Server) checkThread(m *Message) string {
	if parent := s.message(m.Thread); m.Thread != "" && (parent == nil || parent.Channel != m.Channel) {
		return "thread_not_found"
	}
	return ""
}

func (m *Message) wire() object {
	o := object{"type": "message", "user": Bot, "bot_id": "B0BOT", "ts": m.TS, "text": m.Text, "blocks": m.blocks}
	if m.Thread != "" {
		o["thread_ts"] = m.Thread
	}
	if m.File != nil {
		o["files"] = []object{m.File.wire()}
	}
	return o
}

func (s *Server) history(form url.Values) object {
	channel, refusal := joined(form.Get("channel"))
	if refusal != nil {
		return refusal
	}
	messages := []object{}
	for _, m := range slices.Backward(s.messages) {
		if m.Channel == channel && m.Thread == "" {
			messages = append(messages, m.wire())
		}
	}
	return object{"messages": messages}
}

func (s *Server) threadReplies(form url.Values) object {
	parent, refusal := s.addressed(form, "ts")
	if refusal != nil {
		return refuse("thread_not_found")
	}
	messages := []object{parent.wire()}
	for _, m := range s.messages {
		if m.Thread == parent.TS {
			messages = append(messages, m.wire())
		}
	}
	return object{"messages": messages}
}
