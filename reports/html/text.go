package html

import (
	"encoding/json"
	"fmt"
	"html/template"
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/preflight/preflight/reports"
)

const longestText = 600 // bytes of one value in the summary

var functions = template.FuncMap{
	"clip":    func(text string) string { return clip(text, longestText) },
	"json":    func(value any) string { return clip(asJSON(value), longestText) },
	"words":   func(name string) string { return strings.ReplaceAll(name, "_", " ") },
	"join":    func(items []string) string { return clip(strings.Join(items, " "), longestText) },
	"time":    func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 MST") },
	"tone":    toneOf,
	"maps":    byScenario,
	"percent": reports.Percent,
	"first":   func(n int, list any) any { v := reflect.ValueOf(list); return v.Slice(0, min(n, v.Len())).Interface() },
	"beyond":  func(n int, list any) int { return max(0, reflect.ValueOf(list).Len()-n) },
	"plural": func(n int, noun string) string {
		if n == 1 {
			return "1 " + noun
		}
		return fmt.Sprintf("%d %ss", n, noun)
	},
}

// visible spells out control characters, and those that hide or reorder text. dom.js does the same.
func visible(text string) string {
	const nonJoiner, joiner = 0x200c, 0x200d // Persian and emoji need them
	var b strings.Builder
	for _, r := range text {
		switch {
		case r >= ' ' && r <= '~', r == '\n', r == '\t', r == nonJoiner, r == joiner,
			!unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

func asJSON(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was read from JSON
	return strings.TrimSpace(b.String())
}
