package slack

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/preflight/preflight/approvals/internal/display"
	"github.com/preflight/preflight/approvals/slack/internal/listen"
)

const (
	tokenFix = "set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-…) on the app's OAuth & Permissions page"
	// defaultRetryAfter is for throttling that does not say how long it lasts.
	defaultRetryAfter = 5 * time.Second
)

var (
	errIncomplete    = errors.New("its answer was incomplete")
	errSocketModeOff = &failure{message: listen.ErrSocketModeOff.Error(), refusal: true}
)

var fixes = map[string]string{
	"not_authed":             tokenFix,
	"invalid_auth":           tokenFix,
	"token_revoked":          tokenFix,
	"token_expired":          tokenFix,
	"account_inactive":       tokenFix,
	"not_allowed_token_type": tokenFix,
	"channel_not_found":      "set the slack block's channel to a channel's id, and invite the app to it",
	"not_in_channel":         "invite the app to the channel with /invite",
	"is_archived":            "name a channel that is not archived in the slack block",
	"message_not_found":      "the request's message was deleted, so run again",
	"no_such_subteam":        "give slack_groups the id or the handle of a user group",
	"plan_upgrade_required":  "user groups need a paid plan, so use slack_users or slack_emails",
}

// A failure is the error of a Slack call. It does not wrap its cause, which could contain the token.
type failure struct {
	message string
	code    string // Slack's name for the error, if it gave one
	status  int    // the HTTP status, if that was the error
	// refusal says that asking again would not help.
	refusal    bool
	retryAfter time.Duration
	// unsure says that the call may have taken effect.
	unsure bool
}

func (f *failure) Error() string { return f.message }

func explain(method string, err error, token string) *failure {
	if errors.Is(err, listen.ErrSocketModeOff) {
		return errSocketModeOff
	}
	f := &failure{message: fmt.Sprintf("the call to Slack's %s failed: %v", method, err)}
	if limited, ok := errors.AsType[*slackgo.RateLimitedError](err); ok {
		f.retryAfter = max(limited.RetryAfter, time.Second)
	} else if status, ok := errors.AsType[slackgo.StatusCodeError](err); ok {
		f.status = status.Code
		switch {
		case status.Code == http.StatusTooManyRequests:
			f.retryAfter = defaultRetryAfter
		case status.Code >= 500 || status.Code == http.StatusRequestTimeout:
			f.unsure = true
		default:
			f.refusal = true
			f.message += "; check SLACK_API_URL and SLACK_BOT_TOKEN"
		}
	} else if answer, ok := errors.AsType[slackgo.SlackErrorResponse](err); ok {
		f.code = answer.Err
		switch f.code {
		case "ratelimited", "rate_limited":
			f.retryAfter = defaultRetryAfter
		case "internal_error", "fatal_error", "request_timeout", "service_unavailable":
			f.unsure = true
		case "missing_scope":
			f.refusal = true
			f.message += fmt.Sprintf("; add the scope %s to the app, and reinstall it", cmp.Or(answer.Needed, "for "+method))
		default:
			f.refusal = true
			if fix := fixes[f.code]; fix != "" {
				f.message += "; " + fix
			}
		}
	} else {
		network, ok := errors.AsType[*net.OpError](err)
		f.unsure = !ok || network.Op != "dial"
	}
	f.message = display.Line(strings.ReplaceAll(f.message, token, "[SLACK_BOT_TOKEN]"))
	return f
}

// refused reports whether Slack answered no, as opposed to not answering.
func refused(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.refusal
}

func codeOf(err error) string {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.code
	}
	return ""
}
