package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// longestValue is how many bytes a variable's value may have, and still be shown beside its name.
const longestValue = 60

// changedVariables describes two sets of variables whose digests differ. It gives no value of one that either run
// redacted. A run has one digest for all its variables, so a redacted one is known to have changed only if nothing else can have.
func changedVariables(old, now map[string]any) string {
	var hidden, changes []string
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if was, shared := old[name]; shared && (record.IsRedacted(was) || record.IsRedacted(now[name])) {
			hidden = append(hidden, name)
		}
	}
	for _, name := range changedKeys(old, now) {
		_, existed := old[name]
		_, exists := now[name]
		switch was, is := prose.JSON(old[name]), prose.JSON(now[name]); {
		case slices.Contains(hidden, name):
		case !existed:
			changes = append(changes, name+" (new)")
		case !exists:
			changes = append(changes, name+" (gone)")
		case max(len(was), len(is)) > longestValue:
			changes = append(changes, name)
		default:
			changes = append(changes, fmt.Sprintf("%s (%s to %s)", name, was, is))
		}
	}
	known, candidates := strings.Join(changes, ", "), strings.Join(hidden, " or ")
	switch {
	case candidates == "":
		return cmp.Or(known, "their digest")
	case known == "":
		return "a sensitive value (" + candidates + ")"
	}
	return known + "; perhaps also a sensitive value (" + candidates + ")"
}
