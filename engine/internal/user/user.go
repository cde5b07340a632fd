// Package user plays the person whom an agent works for, and keeps the transcript.
package user

import (
	"context"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A User answers an agent, however it asked. It is asked for one reply at a time.
type User interface {
	// Reply returns nil if this user has no answer to the transcript.
	Reply(ctx context.Context, transcript []record.Message) (*Reply, error)
}

// A Reply is the user's next message.
type Reply struct {
	Say      any // nil for silence
	Confirms bool
	// Scripted, from 1, is its place in the script. Model names the model that wrote it instead.
	Scripted int
	Model    string
}

// Scripted returns a user who gives the first unused reply that fits.
func Scripted(replies []spec.UserReply, fits func(when *spec.Expr) (bool, error)) User {
	return &scripted{replies, make([]bool, len(replies)), fits}
}

type scripted struct {
	replies []spec.UserReply
	used    []bool
	fits    func(*spec.Expr) (bool, error)
}

func (s *scripted) Reply(context.Context, []record.Message) (*Reply, error) {
	for i, reply := range s.replies {
		if s.used[i] {
			continue
		}
		if fits, err := s.fits(reply.When); err != nil {
			return nil, err
		} else if fits {
			s.used[i] = true
			return &Reply{Say: reply.Say, Confirms: reply.Confirms, Scripted: i + 1}, nil
		}
	}
	return nil, nil
}
