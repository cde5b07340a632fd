// Package prose holds the small turns of text that every format shares.
package prose

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Count gives "1 trial" or "2 trials".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some lists the first few names, and counts the rest.
func Some(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Clip cuts text to so many bytes, and marks the cut.
func Clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// JSON writes a value on one line, with nothing escaped for HTML.
func JSON(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was read from JSON
	return strings.TrimSpace(b.String())
}

// Hidden reports whether a character is a control, or one that hides or reorders text.
func Hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	const nonJoiner, joiner = 0x200c, 0x200d // Persian and emoji need them
	return r != nonJoiner && r != joiner && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Visible spells out the hidden characters of a page, but for those in spared. The report's dom.js does the same.
func Visible(page, spared string) string {
	var b strings.Builder
	b.Grow(len(page))
	for _, r := range page {
		if Hidden(r) && !strings.ContainsRune(spared, r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Cost writes an amount in the currency of the suite's prices.
func Cost(amount float64) string { return fmt.Sprintf("%.4f", amount) }

// Latency writes a time to the nearest millisecond.
func Latency(ms float64) string { return (time.Duration(ms+0.5) * time.Millisecond).String() }

// Include adds a name to a sorted list, so that a report does not depend on which trial finished first.
func Include(names []string, name string) []string {
	if i, found := slices.BinarySearch(names, name); !found {
		return slices.Insert(names, i, name)
	}
	return names
}
