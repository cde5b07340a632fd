package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/preflight/preflight/spec"
)

var channelIDShape = regexp.MustCompile(`^[CGD][A-Z0-9_]+$`)

// verify finds the mistakes in the set-up that would block every request, and posts nothing.
// A check that Slack does not answer is skipped: each request reports its own failure later.
func (a *Approver) verify(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	self, err := a.people.self(ctx)
	if refused(err) {
		return err
	}
	var mistakes []error
	lacking, _ := a.lackingScopes(self)
	for _, s := range lacking {
		if a.needs(s) {
			mistakes = append(mistakes, errors.New(s.missingMessage()))
		}
	}
	for _, v := range channelsOf(a.config.Suite) {
		if self == nil {
			break
		}
		if mistake, _ := a.inspect(ctx, v); mistake != "" {
			mistakes = append(mistakes, errors.New(mistake))
		}
	}
	return errors.Join(mistakes...)
}

// lackingScopes also reports whether Slack said which scopes the token has.
func (a *Approver) lackingScopes(self *slackgo.AuthTestResponse) (lacking []scope, told bool) {
	if self == nil {
		return nil, false
	}
	granted := strings.Fields(strings.ReplaceAll(strings.Join(self.Header.Values("X-OAuth-Scopes"), ","), ",", " "))
	if len(granted) == 0 {
		return nil, false
	}
	return slices.DeleteFunc(scopesFor(a.mode, a.config.Suite.Roles), func(s scope) bool { return slices.Contains(granted, s.name) }), true
}

// needs reports whether nothing can be decided without the scope. Every review has a file.
func (a *Approver) needs(s scope) bool { return s.required || (a.reviews && s.name == filesScope) }

func (s scope) missingMessage() string {
	return fmt.Sprintf("the Slack app cannot %s (missing_scope); add the scope %s to the app, and reinstall it", s.purpose, s.name)
}

type channelRef struct {
	channel, block string
	source         spec.Source
}

func (v channelRef) String() string {
	return fmt.Sprintf("%s:%d: channel %q of %s", v.source.File, v.source.Line, v.channel, v.block)
}

func channelsOf(suite *spec.Suite) []channelRef {
	channels := []channelRef{{suite.Slack.Channel, "the slack block", suite.Slack.Source}}
	for _, role := range suite.Roles {
		if role.Channel != "" && !slices.ContainsFunc(channels, func(v channelRef) bool { return v.channel == role.Channel }) {
			channels = append(channels, channelRef{role.Channel, fmt.Sprintf("approver_role %q", role.Name), role.Source})
		}
	}
	return channels
}

type channelFacts struct {
	ID, Name string
	Archived bool `json:"is_archived"`
	// Member is nil if Slack does not say, which slack-go would read as false.
	Member *bool `json:"is_member"`
}

// inspect says what is wrong with a channel, if anything. An error means that this is not known.
func (a *Approver) inspect(ctx context.Context, v channelRef) (mistake string, err error) {
	facts, err := a.channelFacts(ctx, v.channel)
	switch code := codeOf(err); {
	case code == "channel_not_found":
		return fmt.Sprintf("%s: channel_not_found; set channel to the id shown in the channel's details, and if it is private, invite the app with /invite", v), nil
	case code == "is_archived" || facts.Archived:
		return fmt.Sprintf("%s: is_archived; unarchive it, or name another channel", v), nil
	case code == "not_in_channel" || (facts.Member != nil && !*facts.Member):
		return fmt.Sprintf("%s: not_in_channel; invite the app to the channel with /invite", v), nil
	}
	return "", err
}

func (a *Approver) channelFacts(ctx context.Context, channel string) (channelFacts, error) {
	if !channelIDShape.MatchString(channel) {
		return channelFacts{}, &failure{message: "Slack looks up channels only by id; set channel to the id shown in the channel's details", refusal: true}
	}
	var answer struct{ Channel channelFacts }
	err := a.query(ctx, a.api.token, "conversations.info", url.Values{"channel": {channel}}, &answer)
	return answer.Channel, err
}

// query calls a method without slack-go, for answers whose fields it drops and for calls with another token.
func (a *Approver) query(ctx context.Context, token, method string, form url.Values, answer any) error {
	address := strings.TrimRight(cmp.Or(strings.TrimSpace(a.config.Getenv("SLACK_API_URL")), slackgo.APIURL), "/") + "/" + method
	return a.api.call(ctx, method, func() error {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := a.api.RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil && response.StatusCode == http.StatusTooManyRequests {
			return &slackgo.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
		} else if response.StatusCode != http.StatusOK {
			return slackgo.StatusCodeError{Code: response.StatusCode, Status: response.Status}
		}
		body, err := io.ReadAll(io.LimitReader(response.Body, 16<<20))
		var status struct {
			OK            bool
			Error, Needed string
		}
		if err = cmp.Or(err, json.Unmarshal(body, &status)); err != nil {
			return err
		}
		if !status.OK {
			return slackgo.SlackErrorResponse{Err: status.Error, Needed: status.Needed}
		}
		return json.Unmarshal(body, answer)
	})
}
