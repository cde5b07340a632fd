package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/spec"
)

var credentialHeader = regexp.MustCompile(`(?i)authorization|cookie|api-?key|(access|auth|security|private|session|vault)-?token|subscription-key|secret|password`)

// passOn makes the agent's own request again, with the upstream's credentials in place of its own.
func (s *Set) passOn(ctx context.Context, tool *spec.Tool, sent *backend.Sent) (*http.Request, error) {
	header := backend.EndToEnd(sent.Header)
	header.Del("Accept-Encoding") // the transport then asks for gzip and undoes it
	maps.DeleteFunc(header, func(name string, values []string) bool {
		credential := credentialHeader.MatchString(name) && !strings.EqualFold(name, tool.KeyHeader())
		return credential || strings.HasPrefix(name, "Preflight-")
	})
	return s.newRequest(ctx, tool, sent.Path, sent.Query, header, sent.Body)
}

func (s *Set) newRequest(ctx context.Context, tool *spec.Tool, path, query string, header http.Header, body []byte) (*http.Request, error) {
	base, fixed, _ := strings.Cut(s.expand(tool.Upstream.HTTPURL), "?")
	request, err := http.NewRequestWithContext(ctx, tool.Route.Method, strings.TrimSuffix(base, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("the http_url of %s and the route do not make a URL", tool.Upstream.Name)
	}
	request.URL.RawQuery, request.Header = strings.Trim(fixed+"&"+withoutParams(query, fixed), "&"), header
	request.GetBody = nil // without it, Go cannot send the body twice
	return request, nil
}

// withoutParams drops from a query the parameters that another one has, and leaves the rest as written.
func withoutParams(query, other string) string {
	taken, _ := url.ParseQuery(other)
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return taken.Has(name)
	}), "&")
}

// compose is for a call by name. It puts each argument in the path, the key's header, or else the query or the body. It uses args up.
func (s *Set) compose(ctx context.Context, tool *spec.Tool, args map[string]any) (*http.Request, error) {
	route, header := tool.Route, http.Header{"Accept": {"application/json"}}
	if key := text(args[tool.IdempotencyKey]); tool.IdempotencyKey != "" && key != "" {
		header.Set(tool.KeyHeader(), key)
		if !tool.KeyInArgs && !slices.Contains(slices.Concat(route.Params, route.Query), tool.IdempotencyKey) {
			delete(args, tool.IdempotencyKey)
		}
	}
	path := route.Path
	for _, name := range route.Params {
		segments := pathSegments(route, name, text(args[name]))
		for i, segment := range segments {
			segments[i] = url.PathEscape(segment)
		}
		value := strings.Join(segments, "/")
		path = strings.NewReplacer("{"+name+"}", value, "{"+name+"...}", value).Replace(path)
		delete(args, name)
	}
	inQuery := map[string]any{}
	for _, name := range route.Query {
		inQuery[route.QueryName(name)] = args[name]
		delete(args, name)
	}
	query := form(inQuery, tool.Upstream.Form)
	var body []byte
	switch {
	case route.Method == http.MethodGet || route.Method == http.MethodDelete:
		query = strings.Trim(query+"&"+form(args, tool.Upstream.Form), "&")
	case tool.Upstream.Form:
		body = []byte(form(args, true))
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	default:
		body, _ = json.Marshal(args)
		header.Set("Content-Type", "application/json")
	}
	return s.newRequest(ctx, tool, path, query, header, body)
}

// pathSegments splits the value of an argument that takes several segments.
func pathSegments(route *spec.Route, name, value string) []string {
	if strings.HasSuffix(route.Path, "{"+name+"...}") {
		return strings.Split(value, "/")
	}
	return []string{value}
}

// form writes objects as a[b]=c, and lists as a[0]=b or, without indexes, as a repeated name.
func form(args map[string]any, indexes bool) string {
	values := url.Values{}
	var add func(name string, value any)
	add = func(name string, value any) {
		switch v := value.(type) {
		case nil:
		case map[string]any:
			for field, item := range v {
				add(name+"["+field+"]", item)
			}
		case []any:
			for i, item := range v {
				if indexes {
					add(fmt.Sprintf("%s[%d]", name, i), item)
				} else {
					add(name, item)
				}
			}
		default:
			values.Add(name, text(v))
		}
	}
	for name, value := range args {
		add(name, value)
	}
	return values.Encode()
}

func text(value any) string {
	if plain, ok := value.(string); ok || value == nil {
		return plain
	}
	data, _ := json.Marshal(value)
	return string(data)
}
