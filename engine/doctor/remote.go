package doctor

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/internal/backend/upstream"
	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/spec"
)

// examineTimeout is how long a server has to show that it is there.
const examineTimeout = 15 * time.Second

func (d *doctor) examineService(a *spec.Agent) {
	if a.GatewayAddress != "" && !d.tried[a.GatewayAddress] {
		d.tried[a.GatewayAddress] = true
		if server, err := door.ListenAt(a.GatewayAddress); err != nil {
			d.say(Broken, a.Source, "the agent %s: %v", a.Name, err)
		} else {
			server.Close()
			d.say(Sound, a.Source, "the gateway's address %s is free", a.GatewayAddress)
		}
	}
	if !a.AlreadyRunning() {
		return
	}
	ctx, cancel := context.WithTimeout(d.ctx, examineTimeout)
	defer cancel()
	err := agent.CheckListening(ctx, d.setting(a, &spec.Scenario{}), d.config.Redactor)
	if errors.As(err, new(agent.NotListeningError)) {
		d.say(Broken, a.Source, "the agent %s is not listening: %v; start it, or correct its url", a.Name, err)
	} else if err != nil {
		d.say(Doubtful, a.Source, "the agent %s is not checked: %v", a.Name, err)
	} else {
		d.say(Sound, a.Source, "the agent %s is listening", a.Name)
	}
}

func (d *doctor) examineUpstreams() map[string]spec.Catalog {
	offers := map[string]spec.Catalog{}
	for _, u := range d.config.Suite.Upstreams {
		if u.Program != nil {
			d.examinePassed(u.Program, u.Source)
		}
		if d.lacks(u.Secrets...) {
			d.say(Doubtful, u.Source, "the upstream %s is not checked until its secrets have values", u.Name)
		} else if u.HTTPURL != "" {
			d.examineREST(u)
		} else if offered, err := d.plan.OffersOf(d.ctx, u); err != nil {
			d.say(Broken, u.Source, "%v", err)
		} else {
			offers[u.Name] = offered
			d.say(Sound, u.Source, "the upstream %s answers over MCP, and lists %d tools", u.Name, len(offered.Tools))
		}
	}
	return offers
}

func (d *doctor) examineREST(u *spec.Upstream) {
	ctx, cancel := context.WithTimeout(d.ctx, examineTimeout)
	defer cancel()
	setting := d.setting(&spec.Agent{}, nil)
	setting.Own["PREFLIGHT_TRIAL_ID"] = "doctor"
	// An API's root is seldom a route, so most statuses only show that it is there.
	switch status, err := upstream.New(ctx, d.config.Redactor, setting).Reach(ctx, u); {
	case err != nil:
		d.say(Broken, u.Source, "the upstream %s cannot be reached: %v; start it, or correct its http_url", u.Name, err)
	case status == http.StatusUnauthorized:
		d.say(Broken, u.Source, "the upstream %s answers 401; check its headers, and the secrets in them", u.Name)
	case status == http.StatusForbidden || status >= 500 && status != http.StatusNotImplemented:
		d.say(Doubtful, u.Source, "the upstream %s answers %d at its own address; check its http_url and headers if its tools do too", u.Name, status)
	default:
		d.say(Sound, u.Source, "the upstream %s can be reached", u.Name)
	}
}

func (d *doctor) examineModel() {
	m := d.config.Suite.Model
	if m == nil {
		return
	}
	if !slices.ContainsFunc(d.plan.Scenarios(), func(s *spec.Scenario) bool { return s.Skip == "" && len(s.Model.Script) == 0 }) {
		d.say(Sound, m.Source, "every scenario scripts the model")
		return
	}
	// A vendor that the suite does not name is not called, and a base_url that serves both is asked once.
	shared := m.OpenAI.URL == m.Anthropic.URL
	openAI := m.OpenAI.Secret != "" || m.OpenAI.URL != "https://api.openai.com/v1" && (!shared || m.Anthropic.Secret == "")
	anthropic := m.Anthropic.Secret != "" || m.Anthropic.URL != "https://api.anthropic.com/v1" && !shared
	if openAI {
		d.examineAPI(m.OpenAI, func(h http.Header, key string) { h.Set("Authorization", "Bearer "+key) })
	}
	if anthropic {
		d.examineAPI(m.Anthropic, func(h http.Header, key string) { h.Set("X-Api-Key", key); h.Set("Anthropic-Version", "2023-06-01") })
	}
	if !openAI && !anthropic {
		d.say(Doubtful, m.Source, "the model is not checked, as the agent brings its own key; name one in openai_secret or anthropic_secret")
	}
}

// examineAPI lists the models, which takes the key and costs nothing.
func (d *doctor) examineAPI(api spec.ModelAPI, sign func(h http.Header, key string)) {
	at, keyed := d.config.Suite.Model.Source, api.Secret != ""
	if keyed && d.lacks(api.Secret) {
		d.say(Doubtful, at, "the model's API at %s is not checked until the secret %s has a value", api.URL, api.Secret)
		return
	}
	ctx, cancel := context.WithTimeout(d.ctx, examineTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, api.URL+"/models", nil)
	var response *http.Response
	if err == nil {
		if keyed {
			sign(request.Header, strings.TrimSpace(d.config.Secrets[api.Secret]))
		}
		response, err = http.DefaultTransport.RoundTrip(request) // a client would follow a redirect, with the key
	}
	if err == nil {
		_ = response.Body.Close()
	} else if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it does not answer")
	}
	switch {
	case err != nil:
		d.say(Broken, at, "the model's API at %s cannot be reached: %v; start it, or correct its URL", api.URL, err)
	case response.StatusCode >= 500 && response.StatusCode != http.StatusNotImplemented:
		d.say(Broken, at, "the model's API at %s answers %d; try again later, or correct its URL", api.URL, response.StatusCode)
	case !keyed:
		d.say(Sound, at, "the model's API at %s can be reached; the agent brings its own key", api.URL)
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		d.say(Broken, at, "the model's API at %s answers %d to the secret %s; check its value, and that it may list models", api.URL, response.StatusCode, api.Secret)
	case response.StatusCode == http.StatusOK:
		d.say(Sound, at, "the model's API at %s accepts the secret %s", api.URL, api.Secret)
	default:
		d.say(Doubtful, at, "the model's API at %s answers %d to GET /models, so the secret %s is not checked; see that the URL is right", api.URL, response.StatusCode, api.Secret)
	}
}
