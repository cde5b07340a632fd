package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"

	"github.com/preflight/preflight/reports/internal/prose"
)

// Clean makes text safe to print on one line. Control characters, invisible
// ones that reorder or hide text, and bytes that are not UTF-8 are spelt out.
func Clean(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, prose.Hidden) {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\t':
			b.WriteString("  ")
		case prose.Hidden(r) || r == utf8.RuneError && size == 1:
			quoted := strconv.QuoteToASCII(text[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		default:
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}

func width(text string) int { return displaywidth.String(Clean(text)) }

// clip cuts text to a number of columns.
func clip(text string, columns int) string {
	const bytesPerColumn = 16 // more is a pile of combining marks
	if most := (columns + 1) * bytesPerColumn; len(text) > most {
		text = strings.ToValidUTF8(text[:most], "\ufffd") + "…"
	}
	return displaywidth.TruncateString(Clean(text), columns, "…")
}

func pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(0, columns-width(text)))
}

// asJSON writes a value on one line, with spaces at which it can wrap.
func asJSON(value any) string {
	var compact, spread bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil || json.Indent(&spread, compact.Bytes(), "", "") != nil {
		return fmt.Sprint(value)
	}
	return strings.ReplaceAll(strings.ReplaceAll(spread.String(), ",\n", ", "), "\n", "")
}

var bareWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+:,./=-]*$`)

// shell writes a command so that it can be pasted into a shell.
func shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case bareWord.MatchString(word):
			quoted[i] = word
		case Clean(word) == word:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		default:
			quoted[i] = "$'" + escapeBytes(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func escapeBytes(word string) string {
	var b strings.Builder
	for _, c := range []byte(word) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}
