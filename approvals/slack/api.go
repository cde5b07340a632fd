package slack

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	slackgo "github.com/slack-go/slack"
	"golang.org/x/time/rate"
)

const (
	requestTimeout = 10 * time.Second
	// attempts limits the tries of a failing call. A rate-limited try does not count.
	attempts = 5
)

// api calls Slack's Web API within its rate limits, which bind each method separately.
type api struct {
	*slackgo.Client
	// uploader has no timeout of its own, since an upload's depends on its size.
	uploader    *slackgo.Client
	token       string
	connections *http.Transport
	// limiters pace the two methods that a run can call any number of times.
	limiters map[string]*rate.Limiter

	mu        sync.Mutex
	notBefore map[string]time.Time
}

func newAPI(getenv func(string) string) (*api, error) {
	token := strings.TrimSpace(getenv("SLACK_BOT_TOKEN"))
	switch {
	case token == "":
		return nil, errors.New("SLACK_BOT_TOKEN is not set; " + tokenFix)
	case strings.HasPrefix(token, "xapp-"):
		return nil, errors.New("SLACK_BOT_TOKEN holds an app-level token; " + tokenFix)
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, errors.New("SLACK_BOT_TOKEN holds characters that no token has; " + tokenFix)
	}
	address := cmp.Or(strings.TrimSpace(getenv("SLACK_API_URL")), slackgo.APIURL)
	if u, err := url.Parse(address); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("SLACK_API_URL is not an http or https address; unset it, or give one like " + slackgo.APIURL)
	}
	a := &api{
		token:       token,
		connections: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
		notBefore:   map[string]time.Time{},
		limiters: map[string]*rate.Limiter{
			"chat.postMessage": rate.NewLimiter(rate.Every(time.Second), 3),
			// At most 50 in any minute, which is Tier 3.
			"reactions.get": rate.NewLimiter(rate.Every(1500*time.Millisecond), 10),
		},
	}
	client := func(timeout time.Duration) *slackgo.Client {
		return slackgo.New(token,
			slackgo.OptionHTTPClient(&http.Client{
				Transport: a,
				Timeout:   timeout,
				// A redirect would carry the token to wherever it points.
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			}),
			slackgo.OptionAPIURL(strings.TrimRight(address, "/")+"/"),
			slackgo.OptionAppLevelToken(strings.TrimSpace(getenv("SLACK_APP_TOKEN"))),
		)
	}
	a.Client, a.uploader = client(requestTimeout), client(0)
	return a, nil
}

// RoundTrip adds the token as a header. slack-go mostly sends it in the form, where not every server looks.
func (a *api) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Authorization") == "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	response, err := a.connections.RoundTrip(request)
	if err == nil && strings.HasSuffix(request.URL.Path, "/"+openSocketMethod) {
		return refuseSocketModeOff(response)
	}
	return response, err
}

// once waits for the method's rate limit, and makes the call with no retry. Its error is a *failure.
func (a *api) once(ctx context.Context, method string, call func() error) error {
	err := a.await(ctx, method)
	if err == nil {
		err = call()
	}
	if err == nil {
		return nil
	}
	f := explain(method, err, a.token)
	if f.retryAfter > 0 {
		a.mu.Lock()
		defer a.mu.Unlock()
		if until := time.Now().Add(f.retryAfter); until.After(a.notBefore[method]) {
			a.notBefore[method] = until
		}
	}
	return f
}

// throttled returns the time left of the method's Retry-After, which is negative once it has passed.
func (a *api) throttled(method string) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return time.Until(a.notBefore[method])
}

func (a *api) await(ctx context.Context, method string) error {
	for ctx.Err() == nil {
		sleep(ctx, a.throttled(method))
		if limiter := a.limiters[method]; limiter != nil {
			if err := limiter.Wait(ctx); err != nil {
				return err
			}
		}
		if a.throttled(method) <= 0 {
			break
		}
	}
	return ctx.Err()
}

// call makes a call that is safe to repeat, and retries it on rate limits and brief outages.
func (a *api) call(ctx context.Context, method string, call func() error) error {
	return retry(ctx, func() error { return a.once(ctx, method, call) })
}

// retry repeats try while its error is a temporary failure.
func retry(ctx context.Context, try func() error) error {
	for failed := 0; ; {
		err := try()
		f, ok := errors.AsType[*failure](err)
		if !ok || f.refusal || ctx.Err() != nil {
			return err
		}
		if f.retryAfter > 0 {
			continue
		}
		failed++
		if failed == attempts {
			return err
		}
		sleep(ctx, jitter(125*time.Millisecond<<failed))
		if ctx.Err() != nil {
			return err
		}
	}
}

// jitter keeps jobs that share an app from calling in step.
func jitter(d time.Duration) time.Duration { return d + rand.N(d/4) }

// sleep returns early if ctx ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
