package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/internal/suggest"
)

// A Route is a tool's place in a REST API, such as POST /v1/charges/{id}/capture.
type Route struct {
	Method string
	// Host is the [Authority] at which the agent looks for the tool, if the route names one. It may hold arguments in braces.
	Host string
	// Match, over args and headers, tells apart the tools of one route. It may be nil.
	Match *Expr
	Path  string
	// Query lists the arguments that an upstream takes in the query though the request has a body.
	Query []string
	// QueryNames holds, by argument, the name in the query of those in Query that have another there.
	QueryNames map[string]string
	Params     []string // the arguments in braces in Path
}

var routeParam = regexp.MustCompile(`\{([^{}/]+)\}`)

// routeArgument leaves the dots of {path...}.
var routeArgument = regexp.MustCompile(`\{[^{}/]*[^{}/.]`)

var routeOrigin = regexp.MustCompile(`^https?://([\w.{}-]+)(:\d+)?`)

func decodeRoute(b *block) *Route {
	text := b.text("route")
	match := b.condition("match", func() condition.Fields {
		return condition.Fields{"args": nil, "headers": nil, "var": b.worldScope()["var"]}
	})
	if text == "" {
		if match != nil {
			b.fail(b.place("match"), "match needs a route", "It tells apart the tools of one route. Add the route, or remove it.")
		}
		return nil
	}
	method, path, _ := strings.Cut(text, " ")
	route := &Route{Method: strings.ToUpper(method), Path: strings.TrimSpace(path), Match: match}
	if origin := routeOrigin.FindStringSubmatch(route.Path); origin != nil {
		route.Host, route.Path = origin[1], cmp.Or(route.Path[len(origin[0]):], "/")
		if !strings.Contains(route.Host, "{") {
			route.Host = strings.ToLower(route.Host)
		}
		if port := origin[2]; port != ":80" && port != ":443" {
			route.Host += port
		}
		if IsLoopback(route.Host) {
			b.fail(b.place("route"), "requests to loopback go straight there, so this route would never be seen", "Remove the host, and give the agent $(PREFLIGHT_API_URL) as that service's address.")
		}
	}
	if at := strings.Index(route.Path, "...}"); at >= 0 && at != len(route.Path)-len("...}") {
		b.fail(b.place("route"), "only the end of a route can take several segments", `For example: route = "GET /files/{path...}".`)
	}
	if !slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, route.Method) || !strings.HasPrefix(route.Path, "/") || strings.ContainsAny(route.Path, "?# ") ||
		strings.ContainsAny(routeParam.ReplaceAllString(route.Path, ""), "{}") {
		b.fail(b.place("route"), "a route is a method and a path", `For example: route = "POST /v1/charges/{id}/capture", or "POST https://api.shop.test/v1/refunds".`)
	}
	for _, match := range routeParam.FindAllStringSubmatch(route.Host+route.Path, -1) {
		route.Params = append(route.Params, strings.TrimSuffix(match[1], "..."))
	}
	route.Query = b.texts("query")
	route.QueryNames = map[string]string{}
	names := b.object("query_names")
	for _, arg := range sortedKeys(names) {
		name, _ := names[arg].(string)
		if name == "" || !slices.Contains(route.Query, arg) {
			b.fail(b.place("query_names"), fmt.Sprintf("%q needs to be listed in query, and given a name", arg), `For example: query = ["query_id"] and query_names = { query_id = "id" }.`)
		}
		route.QueryNames[arg] = name
	}
	return route
}

// QueryName returns an argument's name in the query.
func (r *Route) QueryName(arg string) string { return cmp.Or(r.QueryNames[arg], arg) }

// QueryArg returns the name of a query's parameter, such as id or id[0], as the tool's arguments have it.
func (r *Route) QueryArg(name string) string {
	for _, arg := range r.Query {
		if rest, ok := strings.CutPrefix(name, r.QueryName(arg)); ok && (rest == "" || rest[0] == '[') {
			return arg + rest
		}
	}
	return name
}

// checkRoutes reports routes that clash, or name arguments that their tools lack. Blocks are the tools' own.
func checkRoutes(blocks []*block, tools []*Tool) {
	taken := map[string]*Tool{}
	for i, tool := range tools {
		if tool.Route == nil {
			continue
		}
		b, shape := blocks[i], tool.Route.Method+" "+routeArgument.ReplaceAllString(tool.Route.Host+strings.TrimSuffix(tool.Route.Path, "/"), "{")
		if tool.Route.Match != nil {
			shape += " " + tool.Route.Match.Text
		}
		if other := taken[shape]; other != nil {
			b.fail(b.place("route"), fmt.Sprintf("%q and %q have the same route", other.Name, tool.Name), "A request could be for either. Change the method or the path of one, or tell them apart with match.")
		}
		taken[shape] = tool
		args := b.argsType(tool.Name).Fields()
		for _, name := range tool.Route.Query {
			if args != nil {
				b.known(b.placeOf("query", name), "argument", name, args)
			}
		}
		for j, name := range tool.Route.Params {
			if at := b.placeOf("route", "{"+name+"}"); slices.Contains(tool.Route.Params[:j], name) {
				b.fail(at, fmt.Sprintf("the route has {%s} twice", name), "Give each part of the path an argument of its own.")
			} else if args != nil && !slices.Contains(args, name) {
				b.fail(at, fmt.Sprintf("unknown argument %q in the route", name), "Declare it among the tool's arguments. %s", suggest.Hint(name, args))
			}
		}
	}
}
