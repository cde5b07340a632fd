package restdoor

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec"
)

// findRoute returns the tool for a request, and the arguments in its path. Of two
// routes that match, the one with more fixed text at their first difference wins.
func findRoute(tools []*spec.Tool, method, escapedPath string) (found *spec.Tool, args []param) {
	var best []int
	sent := segments(escapedPath)
	for _, tool := range tools {
		if tool.Route == nil || tool.Route.Method != method {
			continue
		}
		if params, fixed, ok := matchPath(segments(tool.Route.Path), sent); ok && (found == nil || slices.Compare(fixed, best) > 0) {
			found, args, best = tool, params, fixed
		}
	}
	return found, args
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
