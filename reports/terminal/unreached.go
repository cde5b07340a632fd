package terminal

import (
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
)

// unreached says how to connect the agents that should have called a tool, and reached the gateway in no trial of the run.
func (p *page) unreached(s *reports.Summary, dir string) {
	silent, diedFirst := silentAgents(s, dir)
	if len(silent) == 0 {
		return
	}
	who := "The agent "
	if len(silent) > 1 {
		who = "The agents "
	}
	p.line()
	p.indented(0, yellow.bold().of(who+prose.Some(silent, 3)+" never reached the gateway."))
	if diedFirst {
		p.indented(2, plain.of("It failed or timed out first, so read its output above. It gets only PATH and LANG from your shell; name other variables in pass_env."))
	}
	p.indented(2, plain.of("To connect it, give it the trial's address in its agent block, under the name that it reads:"))
	p.line(spaces(4), cyan.of(`env = { MCP_SERVER_URL = "$(PREFLIGHT_MCP_URL)" }`), dim.of("  MCP over HTTP"))
	p.line(spaces(4), cyan.of(`env = { TOOLS_URL = "$(PREFLIGHT_URL)" }`), dim.of("           POST URL/tools/NAME"))
	p.indented(2, plain.of("If it starts its MCP servers as programs, have it start: preflight mcp $(PREFLIGHT_MCP_URL)"))
	p.indented(2, plain.of("A service that is already running needs a gateway_address."))
}

func silentAgents(s *reports.Summary, dir string) (silent []string, diedFirst bool) {
	died := map[string]bool{}
	for _, e := range s.Examples {
		if t := e.Trial; !t.Connected && len(t.Processes) > 0 && slices.ContainsFunc(t.Findings, missesACall) {
			first := t.Processes[0]
			if !slices.Contains(silent, first.Agent) {
				silent = append(silent, first.Agent)
			}
			died[first.Agent] = died[first.Agent] || first.ExitCode != 0 || first.EndedBy != ""
		}
	}
	if len(silent) == 0 {
		return nil, false
	}
	// The folder, unlike the printer, has seen the trials of earlier runners and of other shards.
	for t, err := range (&record.Folder{Dir: dir}).Trials() {
		if err != nil {
			return nil, false
		}
		if t.Connected {
			silent = slices.DeleteFunc(silent, func(name string) bool {
				return slices.ContainsFunc(t.Processes, func(p record.Process) bool { return p.Agent == name })
			})
		}
		if len(silent) == 0 {
			break
		}
	}
	return silent, slices.ContainsFunc(silent, func(name string) bool { return died[name] })
}

func missesACall(f record.Finding) bool {
	kind, _, _ := strings.Cut(f.Check, ".")
	return f.Counts() && slices.Contains([]string{"agent_acted", "effects", "calls", "order"}, kind)
}
