package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/internal/cassette"
	"github.com/preflight/preflight/engine/internal/upstream"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Discover asks each MCP upstream of the suite for its tools. Load the suite
// again with the result, to have their schemas checked and served.
func (p *Plan) Discover(ctx context.Context) (map[string][]spec.Offer, error) {
	servers := slices.DeleteFunc(slices.Clone(p.suite.Upstreams), func(u *spec.Upstream) bool { return u.HTTPURL != "" })
	if len(servers) == 0 {
		return nil, nil
	} else if p.replaying() {
		var saved savedOffers
		if err := cassette.Read(p.offersPath(), &saved); err != nil {
			return nil, fmt.Errorf("cannot replay the upstreams' lists of tools: %w; record them with --record", err)
		}
		return saved.Offers, nil
	}
	offers := map[string][]spec.Offer{}
	for _, u := range servers {
		var err error
		if offers[u.Name], err = p.offersOf(ctx, u); err != nil {
			return nil, errors.New(p.Redact(fmt.Sprintf("%s:%d: %v", u.Source.File, u.Source.Line, err)))
		}
	}
	if p.cassettes.Dir == "" {
		return offers, nil
	}
	saved := savedOffers{Format: record.Format, Offers: map[string][]spec.Offer{}}
	for name, offered := range offers {
		p.redactor.Struct(&offered)
		saved.Offers[name] = offered
	}
	return offers, cassette.Write(p.offersPath(), saved)
}

func (p *Plan) offersOf(ctx context.Context, u *spec.Upstream) ([]spec.Offer, error) {
	set, closeSet, err := p.loneUpstreams(ctx, "discovery")
	if err != nil {
		return nil, err
	}
	defer closeSet()
	return set.Offers(u)
}

// loneUpstreams reaches the upstreams outside any trial.
func (p *Plan) loneUpstreams(ctx context.Context, id string) (set *upstream.Set, closer func(), err error) {
	// Some servers will not start without the folder that a trial would give them.
	dir, err := agent.NewFolder(p.scenarios[0].Files)
	if err != nil {
		return nil, nil, err
	}
	set = upstream.New(ctx, p.redactor, agent.Setting{
		Suite: p.suite, Folder: dir, Shell: p.shell, Secrets: p.secrets,
		Own: map[string]string{"PREFLIGHT_WORKDIR": dir.Work, "PREFLIGHT_TRIAL_ID": id},
	})
	return set, func() { set.Close(); dir.Remove() }, nil
}

// Offers lists the tools of an MCP server that no suite declares yet. Dir is where its program runs.
func Offers(ctx context.Context, u *spec.Upstream, dir string, environ []string) ([]spec.Offer, error) {
	p := &Plan{suite: &spec.Suite{Dir: dir}, scenarios: []*spec.Scenario{{}}, shell: variables(environ)}
	return p.offersOf(ctx, u)
}

func (t *trial) openUpstreams(ctx context.Context) (func(), error) {
	if t.replaying() || !slices.ContainsFunc(t.suite.Tools, (*spec.Tool).Real) {
		return nil, nil
	}
	set := upstream.New(ctx, t.redactor, t.settingOf(t.scenario.Agent, t.scenario.Input, 1))
	t.gateway.Upstreams = announced{set, t}
	return set.Close, set.Connect()
}

// hookTimeout bounds a setup or teardown command.
const hookTimeout = 5 * time.Minute

// prepare runs the scenario's setup. Its teardown runs whatever becomes of that, or of the run.
func (t *trial) prepare(ctx context.Context) (teardown func(), err error) {
	if t.replaying() {
		return nil, nil
	}
	teardown = func() {
		for _, hook := range t.scenario.Teardown {
			if err := t.runHook(context.WithoutCancel(ctx), hook); err != nil {
				t.problem(fmt.Errorf("the teardown failed: %w", err), hook.Source)
			}
		}
	}
	for _, hook := range t.scenario.Setup {
		if err := t.runHook(ctx, hook); err != nil {
			return teardown, fmt.Errorf("the setup failed: %w", err)
		}
	}
	return teardown, nil
}

// runHook gives the command the agent's folder and variables, and every secret, as it is the suite's own.
func (t *trial) runHook(ctx context.Context, hook *spec.Hook) error {
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	command := t.settingOf(t.scenario.Agent, t.scenario.Input, 1).WithAllSecrets().Command(hook.Command)
	command.Redactor = t.redactor
	return succeed(ctx, command)
}
