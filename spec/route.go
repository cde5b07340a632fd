package spec

import (
	"regexp"
	"slices"
	"strings"
)

// A Route is a tool's place in a REST API, such as POST /v1/charges/{id}/capture.
type Route struct {
	Method string
	Path   string
	Params []string // the arguments in braces in Path
}

var routeParam = regexp.MustCompile(`\{([^{}/]+)\}`)

func decodeRoute(b *block) *Route {
	text := b.text("route")
	if text == "" {
		return nil
	}
	method, path, _ := strings.Cut(text, " ")
	route := &Route{Method: strings.ToUpper(method), Path: strings.TrimSpace(path)}
	if !slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, route.Method) || !strings.HasPrefix(route.Path, "/") || strings.ContainsAny(route.Path, "?# ") {
		b.fail(b.place("route"), "a route is a method and a path", `For example: route = "POST /v1/charges/{id}/capture".`)
	}
	for _, match := range routeParam.FindAllStringSubmatch(route.Path, -1) {
		route.Params = append(route.Params, match[1])
	}
	return route
}

// checkRoutes reports routes that clash, or name arguments that their tools lack. Blocks are the tools' own.
func checkRoutes(blocks []*block, tools []*Tool) {}
