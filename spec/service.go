package spec

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// A Service is an agent that is called over the network. If the agent has a
// command it is started for each trial, and else it is already running.
type Service struct {
	// URL, like Ready, Headers and the strings in Body, may hold $(NAME) for a secret or a trial's variable.
	URL     string
	A2A     bool
	Headers map[string]string
	Body    any // nil to send the input as it is
	// Ready is a path or a URL that answers a GET with a 2xx. Without it, an open port will do.
	Ready        string
	ReadyTimeout time.Duration
	// Settle is how long the gateway must have no request in flight after the answer.
	Settle time.Duration
}

// AlreadyRunning reports whether the agent is a service that Preflight neither starts nor ends.
func (a *Agent) AlreadyRunning() bool { return a.Service != nil && a.Command == nil }

// Holds reports whether the other agent is this one, or a part of it.
func (a *Agent) Holds(other *Agent) bool {
	return other != nil && (other == a || other.PartOf == a.Name)
}

// given reports whether an attribute is written and not null.
func (b *block) given(name string) bool {
	value, ok := b.value(name)
	return ok || b.has(name) && !value.IsWhollyKnown()
}

// decodeReach reads how an agent is reached, if not as a plain program.
func decodeReach(b *block, agent *Agent) {
	ways := slices.DeleteFunc([]string{"url", "a2a_url", "part_of"}, func(name string) bool { return !b.given(name) })
	agent.GatewayAddress = decodeGatewayAddress(b)
	switch {
	case len(ways) == 0:
		b.require("command")
		b.value("command")
	case len(ways) > 1:
		b.fail(b.place(ways[1]), fmt.Sprintf("%s has both %s and %s", b, ways[0], ways[1]), "Keep one of them.")
	case ways[0] == "part_of":
		decodePart(b, agent)
	default:
		decodeService(b, agent, ways[0])
	}
}

func decodePart(b *block, agent *Agent) {
	agent.PartOf = b.oneOf("part_of", "agent", b.agentNames)
	for _, name := range []string{"command", "dir", "env", "pass_env", "secrets", "build", "gateway_address"} {
		if b.given(name) {
			b.fail(b.place(name), fmt.Sprintf("%s is part of another, and so has no %s", b, name), "Move it to the agent %q.", agent.PartOf)
		}
	}
	nested := agent.PartOf == agent.Name
	for _, other := range b.suite.Agents {
		nested = nested || other.PartOf == agent.Name || other.Name == agent.PartOf && other.PartOf != ""
	}
	if nested {
		b.fail(b.place("part_of"), "an agent cannot be part of a part", "In each part_of, name the agent that has the command or the URL.")
	}
}

func decodeService(b *block, agent *Agent, attr string) {
	s := &Service{
		URL: b.address(attr), A2A: attr == "a2a_url", Headers: map[string]string{}, Body: b.data("body"), Ready: b.text("ready"),
		ReadyTimeout: b.duration("ready_timeout", 30*time.Second, time.Millisecond), Settle: b.duration("settle", time.Second, 0),
	}
	agent.Service = s
	if s.URL == "" {
		b.fail(b.place(attr), attr+" is empty", `For example: %s = "http://127.0.0.1:8000".`, attr)
	}
	if !strings.HasPrefix(s.Ready, "/") {
		b.address("ready")
	}
	useReferences(b, agent, attr, s.URL)
	useReferences(b, agent, "ready", s.Ready)
	useReferences(b, agent, "body", jsonText(s.Body))
	for name, value := range b.env("headers") {
		if value != nil {
			s.Headers[name] = *value
			useReferences(b, agent, "headers", *value)
		}
	}
}

// useReferences checks each $(NAME) in a text, and gives the agent the secrets among them.
func useReferences(b *block, agent *Agent, attr, text string) {
	names := append(b.secretNames(), "PREFLIGHT_URL", "PREFLIGHT_MCP_URL", "PREFLIGHT_API_URL", "PREFLIGHT_EVENTS_URL",
		"PREFLIGHT_WORKDIR", "PREFLIGHT_TRIAL_ID", "PREFLIGHT_ATTEMPT", "PREFLIGHT_INPUT", "PREFLIGHT_MESSAGES", "PREFLIGHT_PORT", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL")
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		switch name := match[1]; {
		case name == "PREFLIGHT_PORT" && !b.given("command"):
			b.fail(b.placeOf(attr, name), "nothing would listen on PREFLIGHT_PORT", "Add the command that starts the service, or write the port that it is running on.")
		case b.known(b.placeOf(attr, name), "secret or variable", name, names) && slices.Contains(b.secretNames(), name) && !slices.Contains(agent.Secrets, name):
			agent.Secrets = append(agent.Secrets, name)
		}
	}
}

func decodeGatewayAddress(b *block) string {
	text := b.text("gateway_address")
	if text == "" {
		return ""
	}
	address, err := netip.ParseAddrPort(strings.Replace(text, "localhost:", "127.0.0.1:", 1))
	if err != nil || !address.Addr().IsLoopback() || address.Port() == 0 {
		b.fail(b.place("gateway_address"), "gateway_address is not a loopback address with a port",
			`Write it as "127.0.0.1:8700". The gateway has no secret path there, so it is never opened to the network.`)
	}
	return address.String()
}

// hostNames returns the agents that a scenario can begin with.
func (l *loader) hostNames() []string {
	return slices.DeleteFunc(slices.Clone(l.agentNames), func(name string) bool {
		return l.suite.Agents[name] != nil && l.suite.Agents[name].PartOf != ""
	})
}

// checkAgentFits reports a scenario that its agent cannot be put through.
func checkAgentFits(b *block, s *Scenario) {
	if s.Agent == nil {
		return
	}
	if s.Agent.PartOf != "" {
		b.fail(b.place("agent"), fmt.Sprintf("the agent %q cannot be started, as it is part of another", s.Agent.Name), "Set agent = %q.", s.Agent.PartOf)
	}
	killable := slices.ContainsFunc(b.suite.Reachable(s.Agent), func(a *Agent) bool { return !a.AlreadyRunning() })
	for _, child := range b.syntax.Body.Blocks {
		if !killable && child.Type == "fault" && len(child.Labels) == 1 && OnTool.syntax(child.Labels[0]).KillsAgent {
			b.fail(child.DefRange(), fmt.Sprintf("a %s fault cannot kill the agent %q, which is already running", child.Labels[0], s.Agent.Name),
				"Give the agent the command that starts it, or use a disconnect fault.")
		}
	}
}

// Reachable returns the agents that a trial may start or call, given its first.
func (s *Suite) Reachable(first *Agent) []*Agent {
	agents := []*Agent{first}
	if s.handsOff {
		for _, name := range sortedKeys(s.Agents) {
			if a := s.Agents[name]; a != first && a.PartOf == "" {
				agents = append(agents, a)
			}
		}
	}
	return agents
}

// highestExitCode leaves room for the HTTP status that stands for a service's exit code.
func (l *loader) highestExitCode() int {
	for _, agent := range l.suite.Agents {
		if agent.Service != nil {
			return 599
		}
	}
	return 255
}
