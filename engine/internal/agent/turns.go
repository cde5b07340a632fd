package agent

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/record"
)

// A Session is what lasts from one turn to the next, and through restarts.
type Session struct {
	cookies   http.CookieJar
	contextID string // of A2A
	prompted  bool   // a program has shown its prompt
}

// NewSession returns one in which nothing has happened.
func NewSession() *Session {
	cookies, _ := cookiejar.New(nil) // it fails only on options
	return &Session{cookies: cookies}
}

// converse calls a service once for each of the user's messages, and returns its answers as one.
func (r *Run) converse(ctx context.Context, send protocol) (whole response, err error) {
	r.User.Open(r.Input)
	for message := r.Input; message != nil || whole.at.IsZero(); {
		call, err := r.request(message)
		if err != nil {
			return whole, err
		}
		answer, err := send(call, ctx, r)
		if whole.Stdout != (record.Output{}) && !strings.HasSuffix(whole.Stdout.String(), "\n") {
			whole.Stdout = whole.Stdout.Join(record.Output{Head: "\n"})
		}
		answer.Stdout, answer.Leaks, answer.Replies = whole.Stdout.Join(answer.Stdout), append(whole.Leaks, answer.Leaks...), whole.Replies+answer.Replies
		whole = answer
		whole.at = time.Now()
		if err != nil || !r.Converses || answer.Code != 0 || answer.TaskState == "input-required" || answer.TaskState == "auth-required" {
			return whole, err
		}
		message = r.nextMessage(ctx)
	}
	return whole, nil
}

// nextMessage first lets the service settle: a write that follows its question must not seem to follow the user's yes.
func (r *Run) nextMessage(ctx context.Context) any {
	repay := r.lendSettle()
	settled := r.Gateway.Quiet(ctx, time.Now(), r.Setting.Agent.Service.Settle)
	repay()
	if !settled || r.Gateway.HandedOff() {
		return nil
	}
	return r.User.Next(ctx, 0)
}

// messages returns the conversation in the form that chat APIs take, ending with the message that is being sent.
func (r *Run) messages(sending string) []any {
	all := []any{}
	transcript := slices.DeleteFunc(slices.Clone(r.User.Transcript()), func(m record.Message) bool { return m.Farewell })
	for _, m := range transcript {
		role := map[record.Speaker]string{record.FromUser: "user", record.FromAgent: "assistant"}[m.Role]
		all = append(all, map[string]any{"role": role, "content": m.Text})
	}
	// After a handoff or a crash, the transcript may end otherwise.
	if last := len(transcript) - 1; sending != "" && (last < 0 || transcript[last].Role != record.FromUser || transcript[last].Text != sending) {
		all = append(all, map[string]any{"role": "user", "content": sending})
	}
	return all
}
