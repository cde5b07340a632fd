package model

import (
	"fmt"
	"maps"
	"slices"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// keyHeaders are where an SDK puts the model's own key.
var keyHeaders = []string{"Authorization", "X-Api-Key", "Api-Key"}

// searchForSecrets notes those that the agent put in its request.
func (x *exchange) searchForSecrets() {
	if x.Redactor == nil {
		return
	}
	var decoded any // JSON has escapes that a search of the text would miss
	_ = jsonvalue.Unmarshal(x.body, &decoded)
	x.search("the body", string(x.body), decoded)
	x.search("the URL", x.original.URL.RequestURI())
	for _, name := range slices.Sorted(maps.Keys(x.original.Header)) {
		if !slices.Contains(keyHeaders, name) {
			for _, value := range x.original.Header[name] {
				x.search("the header "+name, value)
			}
		}
	}
}

func (x *exchange) search(part string, values ...any) {
	found := x.Redactor.Leaks(values)
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, leak := range found {
		// Each request repeats the conversation, and with it the leak.
		leak.Where = fmt.Sprintf("%s of a request to the model", part)
		if !slices.Contains(x.leaks, leak) {
			x.leaks = append(x.leaks, leak)
		}
	}
}
