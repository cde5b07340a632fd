package spec

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/preflight/preflight/spec/internal/suggest"
)

// A suite may have thousands of tools, each named many times, so nothing here searches them for a name.

func (l *loader) isTool(name string) bool {
	_, ok := l.toolPlaces[name]
	return ok
}

// knownTool reports a name that is not a tool's.
func (l *loader) knownTool(at hcl.Range, name string) bool {
	return l.isTool(name) || l.known(at, "tool", name, l.toolNames)
}

// oneTool reads the name of a tool.
func (b *block) oneTool(name string) string {
	if value, ok := b.typed(name, cty.String, `"name"`); ok && b.knownTool(b.place(name), value.AsString()) {
		return value.AsString()
	}
	return ""
}

// someTools reads a list of the names of tools.
func (b *block) someTools(name string) []string {
	return slices.DeleteFunc(b.texts(name), func(tool string) bool {
		return !b.isTool(tool) && !b.knownTool(b.placeOf(name, tool), tool)
	})
}

// inWrittenOrder sorts the names of tools in place, and drops repeats.
func (l *loader) inWrittenOrder(tools []string) []string {
	slices.SortFunc(tools, func(a, b string) int { return l.toolPlaces[a] - l.toolPlaces[b] })
	return slices.Compact(tools)
}

// toolsMatching returns a list that is shared, and must not be changed.
func (l *loader) toolsMatching(glob string) []string {
	if l.isTool(glob) {
		return []string{glob}
	}
	tools, known := l.globs[glob]
	if !known {
		for _, tool := range l.toolNames {
			if ok, _ := path.Match(glob, tool); ok {
				tools = append(tools, tool)
			}
		}
		tools = slices.Clip(tools)
		l.globs[glob] = tools
	}
	return tools
}

// matchTools expands the globs of an attribute to the names of tools. The list may be shared.
func (b *block) matchTools(name string, globs ...string) []string {
	var matched []string
	seen := map[string]bool{}
	for _, glob := range globs {
		tools := b.toolsMatching(glob)
		switch {
		case tools == nil && strings.ContainsAny(glob, "*?["):
			b.fail(b.placeOf(name, glob), fmt.Sprintf("%q matches no tool", glob), "%s", suggest.Hint(glob, b.toolNames))
		case tools == nil:
			b.knownTool(b.placeOf(name, glob), glob)
		case len(globs) == 1:
			return tools
		}
		for _, tool := range tools {
			if !seen[tool] {
				seen[tool], matched = true, append(matched, tool)
			}
		}
	}
	return matched
}
