package slack

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/preflight/preflight/approvals/slack/internal/listen"
	"github.com/preflight/preflight/spec"
)

const openSocketMethod = "apps.connections.open"

// refuseSocketModeOff makes an error of a warning that slack-go drops. An app with Socket
// Mode off still gets a socket that opens, but no click ever comes through it.
func refuseSocketModeOff(response *http.Response) (*http.Response, error) {
	original := response.Body
	defer original.Close()
	body, err := io.ReadAll(io.LimitReader(original, 1<<20))
	if err != nil {
		return nil, err
	}
	if bytes.Contains(body, []byte("Socket Mode is not turned on")) {
		return nil, listen.ErrSocketModeOff
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// CheckSocketMode fails only if the suite would listen on a socket, and Slack says that the app has Socket Mode off.
// It opens no socket.
func CheckSocketMode(ctx context.Context, suite *spec.Suite, getenv func(string) string) error {
	token := strings.TrimSpace(getenv("SLACK_APP_TOKEN"))
	if token == "" || modeOf(suite.Slack, getenv) != "socket" {
		return nil
	}
	api, err := newAPI(getenv)
	if err != nil {
		return err
	}
	defer api.connections.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	a := &Approver{config: Config{Getenv: getenv}, api: api}
	if err := a.query(ctx, token, openSocketMethod, nil, &struct{}{}); errors.Is(err, errSocketModeOff) {
		return err
	}
	return nil
}
