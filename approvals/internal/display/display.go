// Package display formats untrusted values so that no character is hidden or moves the cursor.
package display

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/preflight/preflight/spec/condition"
)

// Line spells out, as JSON escapes, the characters that could move the cursor,
// reorder the text or hide in it. JSON text therefore keeps its meaning.
func Line(text string) string {
	var line strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			line.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&line, `\u%04x`, unit)
		}
	}
	return line.String()
}

// Prose is Line, after collapsing each run of white space to one space.
func Prose(text string) string { return Line(strings.Join(strings.Fields(text), " ")) }

var plainName = regexp.MustCompile(`^[\w.-]+$`)

// Args gives every argument one line, in order of name, with its whole value as JSON.
func Args(args map[string]any) []string {
	if len(args) == 0 {
		return []string{"(none)"}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		label := name
		if !plainName.MatchString(name) {
			label = condition.Show(name)
		}
		lines = append(lines, Line(label+": "+condition.Show(args[name])))
	}
	return lines
}

// Values gives one line to each part of a condition.
func Values(values []condition.Value) []string {
	var lines []string
	for _, v := range values {
		lines = append(lines, Prose(v.Expr)+" is "+Line(v.Value))
	}
	return lines
}

// Reach says whether a tool is real or simulated.
func Reach(real bool) string {
	if real {
		return "REAL system"
	}
	return "simulated"
}
