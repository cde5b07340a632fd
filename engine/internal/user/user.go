// Package user plays the person whom an agent works for.
package user

import "sync"

// A User answers an agent's questions, however they are asked. It is safe for concurrent use.
type User interface {
	// Reply returns nil if the user says nothing.
	Reply(question any) any
}

// Scripted returns a user who gives the replies in order, whatever is asked, and then falls silent.
func Scripted(replies []any) User { return &scripted{replies: replies} }

type scripted struct {
	mu      sync.Mutex
	replies []any
}

func (s *scripted) Reply(any) (reply any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.replies) > 0 {
		reply, s.replies = s.replies[0], s.replies[1:]
	}
	return reply
}
