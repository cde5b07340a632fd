package upstream

import (
	"cmp"

	"github.com/preflight/preflight/spec"
)

// withVariables returns a server of an mcp_config with each ${NAME} filled in, as the agent's own client would have done.
func (s *Set) withVariables(u *spec.Upstream) *spec.Upstream {
	if u.Configured == nil {
		return u
	}
	fill := func(text string) string {
		return spec.ExpandConfig(text, func(name string) string {
			return cmp.Or(s.setting.Secrets[name], s.setting.Own[name], s.setting.Shell[name])
		})
	}
	filled := *u
	filled.MCPURL, filled.Headers = fill(u.MCPURL), map[string]string{}
	for name, value := range u.Headers {
		filled.Headers[name] = fill(value)
	}
	if u.Program == nil {
		return &filled
	}
	program := *u.Program
	filled.Program, program.Dir, program.Command, program.Env = &program, fill(program.Dir), nil, spec.Env{}
	for _, word := range u.Program.Command {
		program.Command = append(program.Command, fill(word))
	}
	for name, value := range u.Program.Env {
		if value != nil {
			value = new(fill(*value))
		}
		program.Env[name] = value
	}
	return &filled
}
