package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/preflight/preflight/spec"
)

const (
	maxDocument = 32 << 20
	formType    = "application/x-www-form-urlencoded"
)

// FromOpenAPI drafts a tool for each operation of a document. It reads nothing else.
func FromOpenAPI(r io.Reader, u Upstream) (*Draft, error) {
	doc, text, err := load(r)
	if err != nil {
		return nil, err
	}
	root, err := exactValue(doc, text)
	if err != nil {
		return nil, fmt.Errorf("it holds a value that JSON cannot: %w", err)
	}
	d, routes, names := &Draft{}, map[string]bool{}, ToolNames{}
	paths := doc.Paths.Map()
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		item := cmp.Or(paths[path], &openapi3.PathItem{})
		for _, method := range slices.Sorted(maps.Keys(item.Operations())) {
			op := operation{Operation: item.GetOperation(method), method: method, path: path, item: item, schemas: newSchemas(root)}
			op.writtenItem = op.schemas.resolve(objectIn(objectIn(root)["paths"])[path])
			op.written = objectIn(op.writtenItem[strings.ToLower(method)])
			tool, form, err := op.tool()
			shape := pathParam.ReplaceAllString(strings.TrimSuffix(tool.route, "/"), "{}")
			if err == nil && routes[shape] {
				err = errors.New("another tool has the same route")
			}
			if err != nil {
				d.Skipped = append(d.Skipped, fmt.Sprintf("%s: %v", spec.Literal(method+" "+path), err))
				continue
			}
			routes[shape] = true
			u.HTTPURL, u.Form = op.address(doc), form
			tool.name, tool.upstream = cmp.Or(op.OperationID, strings.ToLower(method)+path), d.upstreamLike(u, op.RequestBody != nil)
			names.Reserve(tool.name)
			d.Tools = append(d.Tools, tool)
		}
	}
	for i, tool := range d.Tools {
		d.Tools[i].name = names.Claim(tool.name)
	}
	return d, nil
}

func readDocument(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxDocument+1))
	if len(data) > maxDocument {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxDocument>>20)
	}
	return data, err
}

func load(r io.Reader) (*openapi3.T, []byte, error) {
	data, err := readDocument(r)
	if err != nil {
		return nil, nil, err
	}
	doc, err := openapi3.NewLoader().LoadFromData(data)
	if external, ok := errors.AsType[*openapi3.DisallowedExternalRefError](err); ok {
		return nil, nil, fmt.Errorf("the $ref %q points outside the file, and is not followed; bundle the document into one file", external.Ref)
	} else if err != nil {
		return nil, nil, fmt.Errorf("it is not an OpenAPI document in JSON or YAML: %s", spec.Literal(err.Error()))
	} else if !strings.HasPrefix(doc.OpenAPI, "3.") {
		return nil, nil, errors.New(`it is empty, or has no "openapi: 3.…" line; a Swagger 2 document must be converted to OpenAPI 3 first`)
	}
	return doc, data, nil
}

// upstreamLike returns the upstream with that address and, where it matters, that encoding. It adds one if need be.
func (d *Draft) upstreamLike(u Upstream, hasBody bool) string {
	for i, other := range d.Upstreams {
		if other.HTTPURL != u.HTTPURL {
			continue
		}
		if hasBody && !other.encodes {
			d.Upstreams[i].Form, d.Upstreams[i].encodes = u.Form, true
		}
		if !hasBody || d.Upstreams[i].Form == u.Form {
			return other.Name
		}
	}
	if u.encodes = hasBody; len(d.Upstreams) > 0 {
		u.Name = fmt.Sprintf("%s_%d", u.Name, len(d.Upstreams)+1)
	}
	d.Upstreams = append(d.Upstreams, u)
	return u.Name
}

type operation struct {
	*openapi3.Operation
	method, path string
	item         *openapi3.PathItem
	schemas      *schemas
	// Schemas are read from these, the operation and its item as JSON values, whose numbers are exact.
	written, writtenItem map[string]any
}

// address returns the nearest server's URL, or "" if that is not a whole one.
func (op operation) address(doc *openapi3.T) string {
	servers := slices.Concat(*cmp.Or(op.Servers, &openapi3.Servers{}), op.item.Servers, doc.Servers)
	if len(servers) == 0 || servers[0] == nil {
		return ""
	}
	address := servers[0].URL
	for _, name := range slices.Sorted(maps.Keys(servers[0].Variables)) {
		if variable := servers[0].Variables[name]; variable != nil {
			address = strings.ReplaceAll(address, "{"+name+"}", variable.Default)
		}
	}
	// With $(NAME), a document could have one of the suite's secrets sent to it.
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || strings.Contains(address, "$(") {
		return ""
	}
	return address
}

var (
	effectOf  = map[string]spec.Effect{"GET": spec.Read, "POST": spec.Write, "PUT": spec.Write, "PATCH": spec.Write, "DELETE": spec.Irreversible}
	pathParam = regexp.MustCompile(`\{([^{}/]+)\}`)
)

func (op operation) tool() (t Tool, form bool, err error) {
	t = Tool{queryNames: map[string]string{}, description: cmp.Or(op.Summary, op.Description), effect: effectOf[op.method], why: "it is a " + op.method}
	if t.effect == "" || !strings.HasPrefix(op.path, "/") || strings.ContainsAny(op.path, "?# ") {
		return t, false, errors.New("a route cannot have this method or path")
	}
	args := arguments{properties: map[string]any{}}
	if form, err = op.body(&args); err != nil {
		return t, false, err
	}
	inBody, inPath := maps.Clone(args.properties), map[string]any{}
	written := slices.Concat(listIn(op.writtenItem["parameters"]), listIn(op.written["parameters"]))
	for i, ref := range slices.Concat(op.item.Parameters, op.Parameters) {
		if ref == nil || ref.Value == nil || i >= len(written) {
			continue
		}
		switch p := ref.Value; {
		case p.In == "header" && strings.EqualFold(p.Name, "Idempotency-Key"):
			t.key = "idempotency_key"
			args.add(t.key, map[string]any{"type": "string"}, p.Required)
		case p.In == "path" || p.In == "query":
			schema := op.schemas.convert(op.schemas.resolve(written[i])["schema"])
			if object := objectIn(schema); object != nil && p.Description != "" {
				object["description"] = p.Description
			}
			if p.In == "path" {
				inPath[p.Name] = schema
				continue
			}
			name := p.Name
			for inBody[name] != nil {
				name = "query_" + name
			}
			if name != p.Name {
				t.queryNames[name] = p.Name
			}
			args.add(name, schema, p.Required)
			if (name != p.Name || op.method != "GET" && op.method != "DELETE") && !slices.Contains(t.query, any(name)) {
				t.query = append(t.query, name)
			}
		case p.Required:
			t.notes = append(t.notes, fmt.Sprintf("The API requires the %s %s: add it to the upstream's headers.", spec.Literal(p.In), spec.Literal(p.Name)))
		}
	}
	t.route = op.method + " " + args.addPath(op.path, inPath)
	t.schema = map[string]any{"type": "object", "properties": args.properties}
	if args.required != nil {
		t.schema["required"] = args.required
	}
	if len(op.schemas.defs) > 0 {
		t.schema["$defs"] = op.schemas.defs
	}
	return t, form, nil
}

// body adds the fields of the request's body to the arguments.
func (op operation) body(args *arguments) (form bool, err error) {
	if op.RequestBody == nil || op.RequestBody.Value == nil || len(op.RequestBody.Value.Content) == 0 {
		return false, nil
	}
	content := op.RequestBody.Value.Content
	types := slices.Sorted(maps.Keys(content))
	i := slices.IndexFunc(types, func(name string) bool { return strings.Contains(name, "json") || name == "*/*" })
	if form = i < 0; form {
		i = slices.IndexFunc(types, func(name string) bool { return strings.HasPrefix(name, formType) })
	}
	if i < 0 {
		return false, errors.New("its body is neither JSON nor a form")
	}
	media := op.schemas.resolve(objectIn(op.schemas.resolve(op.written["requestBody"])["content"])[types[i]])
	schema := objectIn(op.schemas.convert(media["schema"]))
	if kind := schema["type"]; kind != nil && kind != "object" && !slices.Contains(listIn(kind), any("object")) {
		return false, errors.New("its body is not an object")
	}
	args.merge(schema)
	return form, nil
}
