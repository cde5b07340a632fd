// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
)

// Hint returns "Did you mean …?" for the nearest of the names, or else lists them.
func Hint(given string, names []string) string {
	const listed = 14
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	best, least := "", max(2, len(given)/3)+1
	for _, name := range names {
		if d := distance(given, name); d < least && d < max(len(given), len(name)) {
			best, least = name, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("Did you mean %q?", best)
	case len(names) == 0:
		return "None is declared."
	case len(names) > listed:
		names = append(names[:listed], "…")
	}
	return "Choose from: " + strings.Join(names, ", ") + "."
}

// Typo returns the name of which given is a slip of the fingers, or "". It is
// for places where a name that nobody declared is allowed, so it takes only
// near misses, and not siblings such as tier1 and tier2 or team_a and team_b.
func Typo(given string, names []string) string {
	if slices.Contains(names, given) || len(given) < 4 {
		return ""
	}
	for _, name := range names {
		if stem(given) == stem(name) {
			continue
		}
		if d := distance(given, name); d <= 1 || d == 2 && sameLetters(given, name) {
			return name
		}
	}
	return ""
}

func distance(a, b string) int {
	return levenshtein.Distance(strings.ToLower(a), strings.ToLower(b), nil)
}

func stem(name string) string {
	if i := strings.LastIndexAny(name, "_-"); i >= 0 && i == len(name)-2 {
		return name[:i]
	}
	return strings.TrimRightFunc(name, unicode.IsDigit)
}

func sameLetters(a, b string) bool {
	x, y := []byte(a), []byte(b)
	slices.Sort(x)
	slices.Sort(y)
	return slices.Equal(x, y)
}
