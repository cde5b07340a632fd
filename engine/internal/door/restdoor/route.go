package restdoor

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// A candidate is a tool whose route fits a request.
type candidate struct {
	tool   *spec.Tool
	inPath []param
	fixed  []int
}

// findRoutes returns the tools for a request, best first: the one with more fixed text at the routes' first
// difference, and then one with a match. Without a host, the routes' own hosts are not looked at.
func findRoutes(tools []*spec.Tool, method, host, escapedPath string) (found []candidate) {
	sent := segments(host + escapedPath)
	for _, tool := range tools {
		if tool.Route == nil || tool.Route.Method != method {
			continue
		}
		route := tool.Route.Path
		if host != "" {
			route = tool.Route.Host + route
		}
		if params, fixed, ok := matchPath(segments(route), sent); ok {
			if tool.Route.Match != nil {
				fixed = append(fixed, 0)
			}
			found = append(found, candidate{tool, params, fixed})
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return slices.Compare(b.fixed, a.fixed) })
	return found
}

// matches is false if the tool's match cannot be evaluated, as on a request that lacks what it reads.
func matches(suite *spec.Suite, tool *spec.Tool, args map[string]any, header http.Header) bool {
	if tool.Route.Match == nil {
		return true
	}
	headers := map[string]any{}
	for name := range header {
		headers[name], headers[strings.ToLower(name)] = header.Get(name), header.Get(name)
	}
	holds, _ := facts.Holds(tool.Route.Match, condition.Env{"args": args, "headers": headers, "var": suite.Vars})
	return holds
}

// segments splits before it unescapes, so that %2F stays inside its argument.
func segments(path string) []string {
	parts := strings.Split(strings.TrimSuffix(path, "/"), "/")
	for i, part := range parts {
		if plain, err := url.PathUnescape(part); err == nil {
			parts[i] = plain
		}
	}
	return parts
}

var placeholder = regexp.MustCompile(`\{[^{}]+\}`)

// matchPath also returns how much of each segment is fixed text.
func matchPath(route, sent []string) (params []param, fixed []int, ok bool) {
	last := len(route) - 1
	takesRest := strings.HasSuffix(route[last], "...}")
	if takesRest && len(sent) > last {
		route[last], sent = strings.TrimSuffix(route[last], "...}")+"}", append(sent[:last:last], strings.Join(sent[last:], "/"))
		defer func() {
			if ok {
				fixed[last]-- // a route that takes one segment here is the better
			}
		}()
	}
	if len(route) != len(sent) {
		return nil, nil, false
	}
	for i, segment := range route {
		// Nearly every segment is all fixed or all argument, and needs no pattern compiled.
		if open := strings.LastIndexByte(segment, '{'); open < 0 && segment == sent[i] {
			fixed = append(fixed, len(segment))
			continue
		} else if open < 0 || sent[i] == "" {
			return nil, nil, false
		} else if open == 0 && strings.HasSuffix(segment, "}") {
			params, fixed = append(params, param{strings.Trim(segment, "{}"), sent[i]}), append(fixed, 0)
			continue
		}
		texts := placeholder.Split(segment, -1)
		fixed = append(fixed, len(strings.Join(texts, "")))
		for j, text := range texts {
			texts[j] = regexp.QuoteMeta(text)
		}
		pattern, err := regexp.Compile("(?s)^" + strings.Join(texts, "(.+)") + "$")
		if err != nil || !pattern.MatchString(sent[i]) {
			return nil, nil, false
		}
		values := pattern.FindStringSubmatch(sent[i])[1:]
		for j, name := range placeholder.FindAllString(segment, -1) {
			params = append(params, param{strings.Trim(name, "{}"), values[j]})
		}
	}
	return params, fixed, true
}
