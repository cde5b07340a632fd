package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Model vendors accept tool names that match ^[a-zA-Z0-9_-]{1,64}$.
const maxName = 64

var unfit = regexp.MustCompile(`[^a-zA-Z0-9_-]+`)

// ToolNames holds the names that are given out (true) or reserved (false).
type ToolNames map[string]bool

// Reserve keeps a name from any tool that would get it only by being renamed.
func (n ToolNames) Reserve(name string) { n[name] = false }

// Claim returns the nearest name that vendors accept and no other tool has.
func (n ToolNames) Claim(wanted string) string {
	words := slices.DeleteFunc(unfit.Split(wanted, -1), func(word string) bool { return word == "" })
	base := cmp.Or(strings.TrimLeft(strings.Join(words, "_"), "-"), "tool")
	for i, suffix := 2, ""; ; i, suffix = i+1, fmt.Sprintf("_%d", i) {
		name := base[:min(len(base), maxName-len(suffix))] + suffix
		if given, known := n[name]; !known || !given && name == wanted {
			n[name] = true
			return name
		}
	}
}
