package model

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// An api is a wire format.
type api string

const (
	chat      api = "chat_completions"
	responses api = "responses"
	messages  api = "messages"
	other     api = "other"
)

// maxBody bounds a request and an answer, after decompression.
const maxBody = 64 << 20

type request struct {
	original  *http.Request
	anthropic bool
	path      string // below /v1
	api       api
	body      []byte
	fields    map[string]json.RawMessage
	model     string
	streamed  bool
	// hideUsage says that the proxy, and not the agent, asked for a stream's usage.
	hideUsage bool
	asSent    []byte // the body before the proxy asked
	azure     bool   // the path is one of Azure's, which have no /v1
}

var azureDeployment = regexp.MustCompile(`^/deployments/[^/]+`)

func readRequest(w http.ResponseWriter, r *http.Request) (*request, *failure) {
	vendor, rest, _ := strings.Cut(strings.TrimPrefix(path.Clean(r.URL.Path), "/"), "/")
	req := &request{original: r, anthropic: vendor == "anthropic", path: "/" + strings.TrimPrefix(rest, "v1/"), api: other}
	if vendor != "openai" && !req.anthropic {
		return req, &failure{status: http.StatusNotFound, message: "Preflight: no API is here. Use OPENAI_BASE_URL or ANTHROPIC_BASE_URL as it is given."}
	}
	operation := azureDeployment.ReplaceAllString(req.path, "")
	req.azure = operation != req.path || !strings.HasPrefix(rest, "v1/") && r.URL.Query().Has("api-version")
	if r.Method == http.MethodPost {
		req.api = cmp.Or(map[string]api{"/chat/completions": chat, "/responses": responses, "/messages": messages}[operation], other)
	}
	var err error
	body := r.Body
	switch encoding := r.Header.Get("Content-Encoding"); encoding {
	case "", "identity":
	case "gzip":
		body, err = gzip.NewReader(body)
	default:
		err = fmt.Errorf("it is encoded with %s; use gzip or nothing", encoding)
	}
	if err == nil {
		req.body, err = io.ReadAll(http.MaxBytesReader(w, body, maxBody))
	}
	if err != nil {
		return req, &failure{status: http.StatusBadRequest, message: fmt.Sprintf("Preflight: the request cannot be read: %v.", err)}
	}
	if jsonvalue.Unmarshal(req.body, &req.fields) != nil && req.api != other {
		return req, &failure{status: http.StatusBadRequest, message: "Preflight: the request is not a JSON object."}
	}
	req.model, req.streamed = field[string](req.fields, "model"), field[bool](req.fields, "stream")
	if req.api == chat && req.streamed {
		req.askForUsage()
	}
	return req, nil
}

// field is the zero value if it is absent or of another type, which is for the real API to refuse.
func field[T any](fields map[string]json.RawMessage, name string) (value T) {
	_ = jsonvalue.Unmarshal(fields[name], &value)
	return value
}

func (r *request) askForUsage() {
	options := map[string]any{}
	maps.Copy(options, field[map[string]any](r.fields, "stream_options"))
	r.hideUsage = options["include_usage"] != true
	if r.hideUsage {
		options["include_usage"] = true
		r.fields["stream_options"] = encode(options)
		r.asSent, r.body = r.body, encode(r.fields)
	}
}

// metered reports whether the request may use tokens.
func (r *request) metered() bool {
	free := slices.Contains([]string{"/messages/count_tokens", "/responses/input_tokens", "/moderations"}, r.path)
	namesModel := r.model != "" || azureDeployment.MatchString(r.path) || strings.HasSuffix(r.path, "/batches")
	return r.api != other || r.original.Method == http.MethodPost && !free && namesModel
}

// outgoing returns the request for the real API. A key replaces the agent's own.
func (r *request) outgoing(ctx context.Context, base, key string) (*http.Request, error) {
	if r.azure {
		base = strings.TrimSuffix(strings.TrimSuffix(base, "/v1"), "/openai") + "/openai"
	}
	address := base + (&url.URL{Path: r.path, RawQuery: r.original.URL.RawQuery}).RequestURI()
	out, err := http.NewRequestWithContext(ctx, r.original.Method, address, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	out.Header = backend.EndToEnd(r.original.Header)
	out.Header.Del("Accept-Encoding") // the transport then asks for gzip and undoes it
	out.Header.Del("Content-Encoding")
	key = strings.TrimSpace(key)
	if key == "" {
		return out, nil
	}
	for _, name := range keyHeaders {
		out.Header.Del(name)
	}
	switch {
	case r.azure || r.original.Header.Get("Api-Key") != "":
		out.Header.Set("Api-Key", key)
	case r.anthropic:
		out.Header.Set("X-Api-Key", key)
	default:
		out.Header.Set("Authorization", "Bearer "+key)
	}
	return out, nil
}

// promptFingerprint covers what the agent's makers wrote, and not the conversation.
func (r *request) promptFingerprint(steady func(string) string) string {
	parts := r.values("system", "instructions", "tools", "functions", "prompt")
	for _, list := range []string{"messages", "input"} {
		for _, message := range field[[]map[string]json.RawMessage](r.fields, list) {
			if role := field[string](message, "role"); role == "system" || role == "developer" {
				parts = append(parts, field[any](message, "content"))
			}
		}
	}
	return digest([]byte(steady(string(encode(parts)))))
}

func (r *request) modelFingerprint(servedBy string) string {
	settings := r.values("temperature", "top_p", "top_k", "reasoning", "reasoning_effort", "thinking")
	return digest(encode(append(settings, cmp.Or(servedBy, r.model))))
}

// values decodes fields, so that spacing and the order of keys do not matter.
func (r *request) values(names ...string) (values []any) {
	for _, name := range names {
		values = append(values, field[any](r.fields, name))
	}
	return values
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("sha256:%x", sum[:8])
}

// encode is only given what was JSON.
func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}
