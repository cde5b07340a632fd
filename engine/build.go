package engine

import (
	"context"
	"fmt"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/spec"
)

// Build runs each distinct build once. A failure makes an error of every trial that needs the agent.
func (p *Plan) Build(ctx context.Context, note func(string)) {
	p.config.BuildErrors = map[*spec.Agent]error{}
	results := map[string]error{}
	for _, a := range p.Agents() {
		if a.Build == nil {
			continue
		}
		command := process.BuildCommand(p.config.Suite, a, p.environ)
		command.Redactor = p.config.Redactor
		key := fmt.Sprintf("%q %q", command.Dir, command.Args)
		if _, built := results[key]; !built {
			note("building " + a.Name)
			results[key] = process.Succeed(ctx, command)
		}
		if err := results[key]; err != nil {
			p.config.BuildErrors[a] = fmt.Errorf("the build of %s failed: %w", a.Name, err)
		}
	}
}
