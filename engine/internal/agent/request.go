package agent

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/condition"
)

const inputName, messagesName = "PREFLIGHT_INPUT", "PREFLIGHT_MESSAGES"

// newRequest fills in the request to the setting's agent.
func newRequest(setting process.Setting, input any, messages []any, redactor *record.Redactor) (r *serviceRequest, err error) {
	service := setting.Agent.Service
	values := maps.Clone(setting.Own)
	header := http.Header{}
	for name, value := range setting.Own {
		if strings.HasPrefix(name, "PREFLIGHT_") && name != "PREFLIGHT_PORT" {
			header.Set(strings.ReplaceAll(name, "_", "-"), value)
		}
	}
	// The input may be another agent's words, so it can name addresses but no secret.
	r = &serviceRequest{body: fill(input, replacer(values, nil), nil), redactor: redactor}

	values[inputName], values[messagesName] = user.Text(input), condition.Show(messages)
	for _, name := range setting.Agent.Secrets {
		values[name] = setting.Secrets[name]
		if override, ok := setting.Scenario.Env[name]; ok && override == nil {
			values[name] = ""
		} else if ok {
			values[name] = *override
		}
	}
	plain := replacer(values, nil)
	if service.Body != nil {
		r.body = fill(service.Body, plain, map[string]any{"$(" + inputName + ")": r.body, "$(" + messagesName + ")": messages})
	}
	for name, value := range service.Headers {
		header.Set(name, plain.Replace(value))
	}
	r.client = newClient(header)

	address := func(text string) string {
		path, query, found := strings.Cut(text, "?")
		if path = plain.Replace(path); found {
			path += "?" + replacer(values, url.QueryEscape).Replace(query)
		}
		return path
	}
	if r.url, err = url.Parse(address(service.URL)); err == nil && service.Ready != "" {
		r.ready, err = r.url.Parse(address(service.Ready))
	}
	if err != nil {
		return nil, fmt.Errorf("its URL is wrong once filled in: %w", err)
	}
	return r, nil
}

func replacer(values map[string]string, escape func(string) string) *strings.Replacer {
	var pairs []string
	for name, value := range values {
		if escape != nil {
			value = escape(value)
		}
		pairs = append(pairs, "$("+name+")", value)
	}
	return strings.NewReplacer(pairs...)
}

// fill returns a copy of data with its strings expanded. One that is a key of whole becomes that value, of any type.
func fill(data any, expand *strings.Replacer, whole map[string]any) any {
	switch data := data.(type) {
	case string:
		if value, ok := whole[data]; ok {
			return value
		}
		return expand.Replace(data)
	case []any:
		filled := make([]any, len(data))
		for i, item := range data {
			filled[i] = fill(item, expand, whole)
		}
		return filled
	case map[string]any:
		filled := make(map[string]any, len(data))
		for key, item := range data {
			filled[key] = fill(item, expand, whole)
		}
		return filled
	}
	return data
}
