package listen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/time/rate"
)

const helloWithin = 10 * time.Second

// ErrSocketModeOff is for the client's transport to return in place of a socket's address.
var ErrSocketModeOff = errors.New(`the Slack app has Socket Mode off, so no click would arrive; turn it on under Socket Mode in the app's settings, or set mode = "reactions" in the slack block`)

// slack-go would retry some of these for ever.
var tokenErrors = []string{"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "missing_scope", "not_allowed_token_type"}

type socket struct {
	listener *Listener
	client   *socketmode.Client
	first    chan error // how the first connection went
	acks     sync.WaitGroup
}

// Socket connects in Socket Mode, and keeps reconnecting. It fails only if
// Slack refuses the app token, or Socket Mode is off: an outage goes to Trouble.
func Socket(ctx context.Context, client *slackgo.Client, config Config) (*Listener, error) {
	s := &socket{listener: &Listener{config: config}, client: socketmode.New(client, socketmode.OptionDialer(pacedDialer())), first: make(chan error, 1)}
	// It outlives ctx, so that a click which comes as the run is interrupted is still saved.
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	reading, stopReading := context.WithCancel(connected)
	var reader sync.WaitGroup
	s.listener.stop = func() {
		stopReading()
		reader.Wait()
		s.acks.Wait()
		disconnect()
	}
	config.Trouble(errors.New("the socket to Slack is not open yet"))
	reader.Go(func() { s.read(reading) })
	go s.run(connected)

	var err error
	select {
	case err = <-s.first:
	case <-time.After(helloWithin):
		err = errors.New("the socket to Slack did not open in time")
	case <-ctx.Done():
		s.listener.Close()
		return nil, ctx.Err()
	}
	if _, refused := errors.AsType[refusal](err); refused || errors.Is(err, ErrSocketModeOff) {
		s.listener.Close()
		return nil, err
	} else if err != nil {
		config.Warn(err.Error() + "; until it opens, no click can be heard")
	}
	return s.listener, nil
}

// pacedDialer limits the rate of reconnects, since slack-go redials at once however often Slack hangs up.
func pacedDialer() *websocket.Dialer {
	pace := rate.NewLimiter(rate.Every(3*time.Second), 3)
	return &websocket.Dialer{
		Proxy: http.ProxyFromEnvironment, HandshakeTimeout: 30 * time.Second,
		NetDialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if err := pace.Wait(ctx); err != nil {
				return nil, err
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
}

func (s *socket) run(ctx context.Context) {
	for {
		err := s.client.RunContext(ctx)
		if ctx.Err() != nil {
			return
		}
		s.report(explain(err))
		select {
		case <-time.After(10 * time.Second):
		case <-ctx.Done():
		}
	}
}

func (s *socket) read(ctx context.Context) {
	for {
		select {
		case event := <-s.client.Events:
			s.dispatch(event)
		case <-ctx.Done():
			return
		}
	}
}

func (s *socket) dispatch(event socketmode.Event) {
	switch data := event.Data.(type) {
	case *slackgo.ConnectingEvent:
		if data.ConnectionCount > 0 && data.Attempt == 1 {
			s.listener.config.Trouble(errors.New("the socket to Slack was reconnecting"))
		}
	case *slackgo.ConnectionErrorEvent:
		s.report(explain(data.ErrorObj))
	case *socketmode.ErrorBadMessage:
		var envelope socketmode.Request
		if json.Unmarshal(data.Message, &envelope) == nil && envelope.EnvelopeID != "" {
			s.listener.config.Warn("a message from Slack could not be read, so a click may have been missed; click again")
			s.ack(envelope, func() {})
		}
	case slackgo.InteractionCallback:
		s.ack(*event.Request, func() { s.listener.handle(data) })
	default:
		if event.Type == socketmode.EventTypeHello {
			s.hello(event.Request.NumConnections)
		} else if event.Request != nil && event.Request.EnvelopeID != "" {
			s.ack(*event.Request, func() {})
		}
	}
}

func (s *socket) hello(connections int) {
	if connections > 1 {
		s.listener.config.Warn(`another listener holds this Slack app's socket, and will take some of this run's clicks; stop it, or set mode = "reactions" in the slack block so that runs can share the app`)
	}
	s.report(nil)
}

func (s *socket) ack(envelope socketmode.Request, handle func()) {
	s.acks.Go(func() {
		handle()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.client.AckCtx(ctx, envelope.EnvelopeID, nil)
		time.Sleep(200 * time.Millisecond) // AckCtx only queues the ack, and closing now would lose it
	})
}

func (s *socket) report(err error) {
	s.listener.config.Trouble(err)
	select {
	case s.first <- err:
	default:
	}
}

type refusal string

func (r refusal) Error() string {
	return fmt.Sprintf("the app token was refused by Slack (%s); set SLACK_APP_TOKEN to an app-level token (xapp-…) with the scope connections:write, from the app's Basic Information page", string(r))
}

// explain keeps no text of a network error, which could hold the socket's secret address.
func explain(err error) error {
	if errors.Is(err, ErrSocketModeOff) {
		return ErrSocketModeOff
	}
	if answer, ok := errors.AsType[slackgo.SlackErrorResponse](err); ok && slices.Contains(tokenErrors, answer.Err) {
		return refusal(answer.Err)
	} else if ok {
		return fmt.Errorf("the socket to Slack cannot be opened (%q)", answer.Err)
	}
	return errors.New("the socket to Slack cannot be opened")
}
