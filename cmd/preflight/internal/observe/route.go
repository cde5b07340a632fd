package observe

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/observer"
	"github.com/preflight/preflight/engine/record"
)

var (
	// A segment stays as it is if it looks like a name that the API's makers chose.
	fixedSegment = regexp.MustCompile(`^([A-Za-z_.:$-]{0,40}|v\d[\w.]*|s3|ec2|oauth2)$`)
	keyArgument  = regexp.MustCompile(`(?i)^(idempotency_?key|client_?(request_?)?token|client_msg_id|message_?deduplication_?id|dedupe?_?key)$`)
)

// routeTool drafts the tool of one request, and adds the values in its path to the call's arguments.
func routeTool(c *call, secrets *record.Redactor) *tool {
	r := c.Request
	c.Args = maps.Clone(c.Args)
	segments, fixed, endsInValue := strings.Split(r.Path, "/"), []string{}, false
	for i, escaped := range segments {
		value, _ := url.PathUnescape(escaped)
		name := c.argumentHolding(value)
		if name == "" && fixedSegment.MatchString(escaped) && len(secrets.Leaks(value)) == 0 {
			if escaped != "" {
				fixed, endsInValue = append(fixed, escaped), false
			}
			continue
		}
		name = cmp.Or(name, strings.TrimPrefix(singular(fromEnd(fixed, 1))+"_id", "_"))
		for base, n := name, 2; c.Args[name] != nil && plain(c.Args[name]) != value || slices.Contains(segments[:i], "{"+name+"}"); n++ {
			name = fmt.Sprint(base, "_", n)
		}
		segments[i], c.Args[name], endsInValue = "{"+name+"}", cmp.Or(c.Args[name], any(value)), true
	}
	t := &tool{route: r.Method + " " + r.Origin + strings.TrimSuffix(strings.Join(segments, "/"), "/"), match: r.Match, source: r.Host}
	t.name, t.verb, t.why = describeRequest(c, fixed, endsInValue)
	if r.Keyed && !t.reads() {
		t.key = "idempotency_key"
	}
	for name := range c.Args {
		if keyArgument.MatchString(name) && !t.reads() {
			t.key = name
		}
	}
	return t
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// argumentHolding returns the name under which the model gave a value, or "".
func (c *call) argumentHolding(value string) string {
	if c.asked == nil || value == "" {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(c.asked.Args)) {
		if plain(c.asked.Args[name]) == value && identifier.MatchString(name) {
			return name
		}
	}
	return ""
}

// describeRequest names a request as a person would, as in list_orders, cancel_order or chat_post_message.
func describeRequest(c *call, fixed []string, endsInValue bool) (name string, verb observer.Verb, why string) {
	r, last := c.Request, fromEnd(fixed, 1)
	name, why = cmp.Or(r.Operation, last), "from its name"
	switch verb = observer.VerbOf(name); {
	case r.Operation != "":
	case r.Method == http.MethodGet && c.Reads:
		name, why = "get_"+last, "it is a GET"
		if endsInValue {
			name = "get_" + singular(last)
		} else if verb == observer.Reads {
			name = last
		}
	case r.Method == http.MethodDelete:
		name, verb, why = "delete_"+singular(last), observer.Removes, "it is a DELETE"
	case r.Method == http.MethodPut || r.Method == http.MethodPatch:
		name, verb, why = "update_"+singular(last), observer.Sets, "it is a "+r.Method
	case verb == observer.NoVerb || endsInValue:
		name, verb, why = "create_"+singular(last), observer.Sends, "it is a POST"
	case len(observer.Words(last)) == 1 && len(fixed) > 1:
		name += "_" + singular(fromEnd(fixed, 2))
	}
	if c.Reads {
		verb = observer.Reads
	} else if verb == observer.Reads { // it was answered as a write
		verb = observer.Sends
	}
	return strings.Join(observer.Words(name), "_"), verb, why
}

// fromEnd counts from 1, and gives "" beyond the start.
func fromEnd(words []string, n int) string {
	if n > len(words) {
		return ""
	}
	return words[len(words)-n]
}

func singular(noun string) string {
	noun = strings.Join(observer.Words(noun), "_")
	if stem, ok := strings.CutSuffix(noun, "ies"); ok {
		return stem + "y"
	} else if strings.HasSuffix(noun, "ss") || strings.HasSuffix(noun, "us") {
		return noun
	}
	return strings.TrimSuffix(noun, "s")
}
