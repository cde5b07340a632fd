package spec

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Network says which hosts an agent may reach besides those of its tools. Each entry is a glob, with or without a port.
type Network struct{ Allow, Block []string }

// A Fate is what becomes of a request to an outside host, unless a tool's route takes it.
type Fate string

// The fates.
const (
	Allowed    Fate = "allowed"
	Blocked    Fate = "blocked"
	ToModel    Fate = "model"
	Undeclared Fate = "undeclared"
)

// telemetryHosts are where agent frameworks report to by default.
var telemetryHosts = []string{
	"*api.smith.langchain.com", "telemetry.crewai.com", "telemetry.crewai.com:4319", "*.posthog.com", "*.sentry.io", "logfire-*.pydantic.dev", "statsig.anthropic.com",
}

// VendorModel stands in where a suite has no model block.
var VendorModel = &Model{OpenAI: ModelAPI{URL: "https://api.openai.com/v1"}, Anthropic: ModelAPI{URL: "https://api.anthropic.com/v1"}}

// Authority names a host in lower case, with its port unless that is one of the web's.
func Authority(host string, port int) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if port == 0 || port == 80 || port == 443 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(port))
}

// IsLoopback reports whether an [Authority] is on this machine.
func IsLoopback(authority string) bool {
	host, _, _ := net.SplitHostPort(authority)
	host = cmp.Or(host, authority)
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback() || address.IsUnspecified()
}

func authorityOf(address *url.URL) string {
	port, _ := strconv.Atoi(address.Port())
	return Authority(address.Hostname(), port)
}

// FateOf takes an [Authority]. The suite's own lists come before the built-in ones.
func (s *Suite) FateOf(authority string) Fate {
	switch vendor, _ := s.ModelAt(authority); {
	case listsHost(s.Network.Block, authority):
		return Blocked
	case listsHost(s.Network.Allow, authority):
		return Allowed
	case vendor != "":
		return ToModel
	case IsTelemetry(authority):
		return Blocked
	}
	return Undeclared
}

// IsTelemetry reports whether a host is one that agent frameworks report to by default.
func IsTelemetry(authority string) bool { return listsHost(telemetryHosts, authority) }

// listsHost lets a star stand for part of a name, so an entry without a port opens only the web's.
func listsHost(globs []string, authority string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(strings.ReplaceAll(glob, ":", "/"), strings.ReplaceAll(authority, ":", "/"))
		return matched
	})
}

// ModelAt returns "openai" or "anthropic" for the host of a model's API, and the path of that API's base URL.
func (s *Suite) ModelAt(authority string) (vendor, basePath string) {
	for _, model := range []*Model{VendorModel, s.Model} {
		if model == nil {
			continue
		}
		for i, api := range []ModelAPI{model.OpenAI, model.Anthropic} {
			if base, err := url.Parse(api.URL); err == nil && authorityOf(base) == authority {
				return []string{"openai", "anthropic"}[i], base.Path
			}
		}
	}
	return "", ""
}

// HasRoutesAt reports whether a tool's route names the host.
func (s *Suite) HasRoutesAt(authority string) bool {
	return slices.ContainsFunc(s.Tools, func(t *Tool) bool {
		if t.Route == nil || t.Route.Host == "" {
			return false
		}
		matched, _ := path.Match(routeParam.ReplaceAllString(t.Route.Host, "*"), authority)
		return matched
	})
}

var hostGlob = regexp.MustCompile(`^([\w.*-]+)(?::(\d{1,5}))?$`)

func decodeNetwork(b *block) {
	hosts := func(name string) (globs []string) {
		for _, entry := range b.texts(name) {
			parts := hostGlob.FindStringSubmatch(entry)
			if parts == nil {
				b.fail(b.placeOf(name, entry), fmt.Sprintf("%q is not a host", entry), `Leave out the scheme and the path, as in "docs.shop.test", "*.shop.test" or "db.shop.test:5432".`)
				continue
			}
			port, _ := strconv.Atoi(parts[2])
			globs = append(globs, Authority(parts[1], port))
		}
		return globs
	}
	b.suite.Network = Network{Allow: hosts("allow"), Block: hosts("block")}
}
