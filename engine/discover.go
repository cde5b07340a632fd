package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/preflight/preflight/engine/internal/trial"

	"github.com/preflight/preflight/engine/internal/backend/upstream"
	"github.com/preflight/preflight/engine/internal/cassette"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Discover asks each MCP upstream of the suite for its tools. Load the suite
// again with the result, to have their schemas checked and served.
func (p *Plan) Discover(ctx context.Context) (map[string]spec.Catalog, error) {
	servers := slices.DeleteFunc(slices.Clone(p.config.Suite.Upstreams), func(u *spec.Upstream) bool { return u.HTTPURL != "" })
	if len(servers) == 0 {
		return nil, nil
	}
	offers := map[string]spec.Catalog{}
	if p.config.Replaying() {
		var saved savedOffers
		if err := cassette.Read(p.offersPath(), &saved); err != nil {
			return nil, fmt.Errorf("cannot replay the upstreams' lists of tools: %w; record them with --record", err)
		}
		for name, tools := range saved.Offers {
			offers[name] = spec.Catalog{Server: saved.Servers[name], Tools: tools}
		}
		return offers, nil
	}
	for _, u := range servers {
		var err error
		if offers[u.Name], err = p.OffersOf(ctx, u); err != nil {
			return nil, errors.New(p.Redact(fmt.Sprintf("%s:%d: %v", u.Source.File, u.Source.Line, err)))
		}
	}
	if p.config.Cassettes.Dir == "" {
		return offers, nil
	}
	saved := savedOffers{Format: record.Format, Offers: map[string][]spec.Offer{}, Servers: map[string]spec.Server{}}
	for name, offered := range offers {
		p.config.Redactor.Struct(&offered)
		saved.Offers[name], saved.Servers[name] = offered.Tools, offered.Server
	}
	return offers, cassette.Write(p.offersPath(), saved)
}

// OffersOf lists the tools of one of the suite's MCP upstreams.
func (p *Plan) OffersOf(ctx context.Context, u *spec.Upstream) (spec.Catalog, error) {
	set, closeSet, err := p.OpenUpstreams(ctx, "discovery")
	if err != nil {
		return spec.Catalog{}, err
	}
	defer closeSet()
	return set.Offers(u)
}

// OpenUpstreams reaches the upstreams outside any trial.
func (p *Plan) OpenUpstreams(ctx context.Context, id string) (set *upstream.Set, closer func(), err error) {
	// Some servers will not start without the folder that a trial would give them.
	dir, err := process.NewFolder(p.scenarios[0].Files)
	if err != nil {
		return nil, nil, err
	}
	set = upstream.New(ctx, p.config.Redactor, process.Setting{
		Suite: p.config.Suite, Folder: dir, Shell: p.config.Shell, Secrets: p.config.Secrets,
		Own: map[string]string{"PREFLIGHT_WORKDIR": dir.Work, "PREFLIGHT_TRIAL_ID": id},
	})
	return set, func() { set.Close(); dir.Remove() }, nil
}

// Offers lists the tools of an MCP server that no suite declares yet. Dir is where its program runs.
func Offers(ctx context.Context, u *spec.Upstream, dir string, environ []string) ([]spec.Offer, error) {
	p := &Plan{config: trial.Config{Suite: &spec.Suite{Dir: dir}, Shell: variables(environ)}, scenarios: []*spec.Scenario{{}}}
	catalog, err := p.OffersOf(ctx, u)
	return catalog.Tools, err
}

// savedOffers is what a cassette folder holds of its MCP upstreams' tools.
type savedOffers struct {
	Format  int                     `json:"format"`
	Offers  map[string][]spec.Offer `json:"offers"`
	Servers map[string]spec.Server  `json:"servers,omitempty"`
}

func (p *Plan) offersPath() string { return filepath.Join(p.config.Cassettes.Dir, "upstreams.json") }
