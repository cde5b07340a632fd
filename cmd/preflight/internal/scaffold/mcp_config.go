package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// fromMCPConfig drafts the tools of every server in an agent's file. How to reach them, credentials included, stays in that file.
func (t *Tools) fromMCPConfig(ctx context.Context, path string) (*Draft, error) {
	if len(t.Headers) > 0 {
		return nil, fmt.Errorf("--header is for one server; put headers in %s", path)
	}
	config, err := spec.ReadMCPConfig(path)
	if err != nil {
		return nil, err
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	draft, names := &Draft{MCPConfig: filepath.ToSlash(path)}, ToolNames{}
	for _, server := range config.Servers {
		offers, err := t.offersOf(ctx, server, here)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		drafted := Upstream{Name: server.Upstream, inConfig: true}
		if server.NewUpstream(here).Program != nil {
			drafted.PassEnv = t.PassEnv
		}
		draft.Upstreams = append(draft.Upstreams, drafted)
		for _, tool := range FromMCP(drafted, offers).Tools {
			offered, wanted := cmp.Or(tool.upstreamName, tool.name), tool.name
			if names[wanted] {
				wanted = server.Upstream + "_" + wanted
			}
			if tool.name = names.Claim(wanted); tool.name != offered {
				tool.upstreamName = offered
			}
			draft.Tools = append(draft.Tools, tool)
		}
	}
	return draft, nil
}

func (t *Tools) offersOf(ctx context.Context, server *spec.MCPServer, dir string) ([]spec.Offer, error) {
	u := server.NewUpstream(dir)
	if u.Program != nil {
		u.Program.PassEnv = append(u.Program.PassEnv, t.PassEnv...)
	}
	secrets, needed := server.Secrets()
	for _, name := range needed {
		if os.Getenv(name) == "" {
			return nil, fmt.Errorf("the server %s needs the variable %s; export it first", u.Name, name)
		}
	}
	hidden := (&spec.Suite{Upstreams: []*spec.Upstream{u}}).PassedSecrets(os.Getenv)
	for _, secret := range secrets {
		if value := cmp.Or(secret.Value, os.Getenv(secret.FromEnv)); len(value) >= spec.MinSecretLength {
			hidden[secret.Name] = value
		}
	}
	redactor := record.NewRedactor(hidden)
	offers, err := engine.Offers(ctx, u, dir, os.Environ())
	if err != nil {
		return nil, errors.New(redactor.String(err.Error()))
	}
	redactor.Struct(&offers)
	return offers, nil
}
