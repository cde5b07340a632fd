package trial

import (
	"context"
	"slices"

	"github.com/preflight/preflight/engine/internal/backend/upstream"
	"github.com/preflight/preflight/spec"
)

// startHTTPUpstreams comes before setup, so that setup can fill an emulator and teardown still finds it.
func (e *execution) startHTTPUpstreams(ctx context.Context) (closer func(), err error) {
	if e.config.Replaying() || !slices.ContainsFunc(e.config.Suite.Upstreams, (*spec.Upstream).StartsHTTP) {
		return nil, nil
	}
	set := upstream.New(ctx, e.config.Redactor, e.settingOf(e.job.Scenario.Agent, e.job.Scenario.Input, 1))
	started := slices.DeleteFunc(slices.Clone(e.config.Suite.Upstreams), func(u *spec.Upstream) bool { return !u.StartsHTTP() })
	for _, u := range started {
		port, err := set.Port(ctx, u)
		if err != nil {
			return set.Close, err
		}
		e.variables[u.PortVariable()] = port
		if len(started) == 1 {
			e.variables[spec.UpstreamPort] = port
		}
	}
	return set.Close, nil
}
