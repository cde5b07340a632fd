package restdoor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

const (
	mostParams  = 10_000
	mostNesting = 32
	formType    = "application/x-www-form-urlencoded"
)

var errTooMany = fmt.Errorf("there are more than %d parameters", mostParams)

// A param is a name and a value that came as text.
type param struct{ name, value string }

// restArgs gathers a request's arguments. One that is sent in two places must be the same in both.
func restArgs(tool *spec.Tool, inPath []param, r *http.Request, body []byte) (map[string]any, error) {
	query, err := parseForm(r.URL.RawQuery)
	if err != nil {
		return nil, err
	}
	if tool.Route != nil {
		for i := range query {
			query[i].name = tool.Route.QueryArg(query[i].name)
		}
	}
	input := sync.OnceValue(func() shape { return shapeOf(tool.Input) })
	args, form, err := parseBody(r.Header.Get("Content-Type"), body, func() bool { return input().field("body").types("")["string"] })
	if err != nil {
		return nil, err
	}
	var keys []param
	for _, key := range r.Header.Values(tool.KeyHeader()) {
		if tool.IdempotencyKey != "" && key != "" {
			keys = append(keys, param{tool.IdempotencyKey, key})
		}
	}
	for _, params := range [][]param{inPath, query, form, keys} {
		tree, err := nest(params)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(tree.fields)) {
			value, err := input().field(name).coerce(name, tree.fields[name])
			if err != nil {
				return nil, err
			} else if args[name] == nil {
				args[name] = value
			} else if !reflect.DeepEqual(args[name], value) {
				return nil, conflict(name)
			}
		}
	}
	return args, nil
}

func conflict(name string) error { return fmt.Errorf("%s has conflicting values", name) }

// parseBody returns JSON's arguments or a form's parameters. Any other body is the argument "body".
func parseBody(contentType string, body []byte, takesText func() bool) (args map[string]any, form []param, err error) {
	args = map[string]any{}
	kind, options, _ := mime.ParseMediaType(contentType)
	switch text := bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))); { // .NET and PowerShell send that mark
	case len(body) > gateway.MaxBody:
		err = fmt.Errorf("they are over the limit of %d MiB", gateway.MaxBody>>20)
	case len(text) == 0 || string(text) == "null":
	case kind == "multipart/form-data":
		form, err = parseMultipart(multipart.NewReader(bytes.NewReader(body), options["boundary"]))
	case kind == formType && !strings.ContainsRune("{[<", rune(text[0])): // curl and urllib call anything a form unless told otherwise
		form, err = parseForm(string(body))
	case !strings.Contains(kind, "json") && kind != formType && takesText(): // an upload, which may happen to be JSON
		args["body"] = string(body)
	default:
		value, isJSON := parseJSON(string(text))
		if fields, isObject := value.(map[string]any); isObject && isJSON {
			args = fields
		} else if isJSON {
			args["body"] = value
		} else if text[0] == '{' || strings.HasSuffix(kind, "/json") {
			err = errors.New("the body is neither a JSON object nor a form")
		} else {
			args["body"] = string(body)
		}
	}
	return args, form, err
}

func parseJSON(text string) (value any, ok bool) {
	ok = jsonvalue.Unmarshal([]byte(text), &value) == nil
	return value, ok
}

// parseForm keeps the order, which url.ParseQuery loses and a[][b] depends on.
func parseForm(text string) (params []param, err error) {
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		name, badName := url.QueryUnescape(name)
		value, badValue := url.QueryUnescape(value)
		if badName != nil || badValue != nil {
			return nil, fmt.Errorf("parameter %d has a broken %% escape", len(params)+1)
		}
		params = append(params, param{name, value})
		if len(params) > mostParams {
			return nil, errTooMany
		}
	}
	return params, nil
}

func parseMultipart(reader *multipart.Reader) (params []param, err error) {
	for len(params) <= mostParams {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a form that was cut short
			return params, nil
		}
		var value []byte
		if err == nil {
			value, err = io.ReadAll(part)
		}
		if err != nil {
			return nil, errors.New("the multipart form is broken")
		}
		params = append(params, param{part.FormName(), string(value)})
	}
	return nil, errTooMany
}

// A node is what was sent under one name: texts, or fields. A list's fields are its indexes.
type node struct {
	texts  []string
	fields map[string]*node
}

// nest unfolds names such as items[0][price] and expand[].
func nest(params []param) (*node, error) {
	root := &node{}
	for _, p := range params {
		steps := []string{p.name}
		if first, rest, ok := strings.Cut(p.name, "["); ok && first != "" && strings.HasSuffix(rest, "]") {
			steps = append([]string{first}, strings.Split(rest[:len(rest)-1], "][")...)
		}
		if len(steps) > mostNesting {
			return nil, fmt.Errorf("%s is nested more than %d deep", steps[0], mostNesting)
		}
		at := root
		for i, step := range steps {
			if step == "" && i > 0 {
				// a[][b] fills the last item until a field repeats.
				step = strconv.Itoa(len(at.fields) - 1)
				if last := at.fields[step]; last == nil || last.has(steps[i+1:]) {
					step = strconv.Itoa(len(at.fields))
				}
			}
			if at.fields == nil {
				at.fields = map[string]*node{}
			}
			if at.fields[step] == nil {
				at.fields[step] = &node{}
			}
			at = at.fields[step]
		}
		at.texts = append(at.texts, p.value)
	}
	return root, nil
}

func (n *node) has(steps []string) bool {
	return n != nil && (len(steps) == 0 || n.fields[steps[0]].has(steps[1:]))
}

// items returns the fields as a list, if they are numbered from 0 without a gap.
func (n *node) items() []*node {
	items := make([]*node, len(n.fields))
	for i := range items {
		items[i] = n.fields[strconv.Itoa(i)]
		if items[i] == nil {
			return nil
		}
	}
	return items
}

// Arguments returns those in the query and the body of a request that no tool declares.
func Arguments(r *http.Request, body []byte) (map[string]any, error) {
	return restArgs(&spec.Tool{}, nil, r, body)
}
