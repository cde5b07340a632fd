package anonymize

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// anchorLength is how many first bytes a long phrase is found by.
const anchorLength = 8

// A phrase is what a known value becomes in free text.
type phrase struct {
	text        string
	keep        bool // it stays, and so do the phrases inside it
	insideWords bool
	properNoun  bool
}

// phrases replaces any number of known values in one pass, whatever their case.
type phrases struct {
	standIns map[string]phrase
	lengths  map[string][]int // in order, of the phrases that begin with an anchor
}

func newPhrases() phrases { return phrases{map[string]phrase{}, map[string][]int{}} }

func (p phrases) add(value string, becomes phrase) {
	value = fold(value)
	if _, known := p.standIns[value]; known {
		return
	}
	p.standIns[value] = becomes
	if len(value) >= anchorLength {
		anchor := value[:anchorLength]
		if i, found := slices.BinarySearch(p.lengths[anchor], len(value)); !found {
			p.lengths[anchor] = slices.Insert(p.lengths[anchor], i, len(value))
		}
	}
}

func (p phrases) replace(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	folded := fold(text)
	var out strings.Builder
	for at := 0; at < len(text); {
		found, n := p.longestAt(text, folded, at)
		if n == 0 || found.keep {
			n = max(n, 1)
			found.text = text[at : at+n]
		}
		out.WriteString(found.text)
		at += n
	}
	return out.String()
}

// covered tells, for each byte of a valid text, whether it is part of a phrase.
func (p phrases) covered(text string) []bool {
	covered, folded := make([]bool, len(text)), fold(text)
	for at := 0; at < len(text); {
		_, n := p.longestAt(text, folded, at)
		for i := range n {
			covered[at+i] = true
		}
		at += max(n, 1)
	}
	return covered
}

func (p phrases) longestAt(text, folded string, at int) (found phrase, length int) {
	starts, rest := isBoundary(text, at), folded[at:]
	matches := func(n int) bool {
		var ok bool
		if n <= len(rest) {
			found, ok = p.standIns[rest[:n]]
		}
		first, _ := utf8.DecodeRuneInString(text[at:])
		return ok && (found.insideWords || starts && isBoundary(text, at+n)) && (!found.properNoun || !unicode.IsLower(first))
	}
	if len(rest) >= anchorLength {
		for _, n := range slices.Backward(p.lengths[rest[:anchorLength]]) {
			if matches(n) {
				return found, n
			}
		}
	}
	for n := anchorLength - 1; starts && n > 0; n-- {
		if matches(n) {
			return found, n
		}
	}
	return phrase{}, 0
}

var endsInEscape = lazyRegexp(`(%[[:xdigit:]]{2}|\\[nrt])$`)

// isBoundary reports whether a word may begin or end at that byte. Scripts without case, such as Chinese, may break anywhere.
func isBoundary(text string, at int) bool {
	inWord := func(c rune, _ int) bool { return isDigit(c) || unicode.IsLower(c) || unicode.IsUpper(c) }
	if !inWord(utf8.DecodeLastRuneInString(text[:at])) || !inWord(utf8.DecodeRuneInString(text[at:])) {
		return true
	}
	before := text[max(0, at-3):at]
	return strings.ContainsAny(before, `%\`) && endsInEscape().MatchString(before)
}

// fold gives lower case, and keeps every character at its byte.
func fold(text string) string {
	return strings.Map(func(c rune) rune {
		if lower := unicode.ToLower(c); utf8.RuneLen(lower) == utf8.RuneLen(c) {
			return lower
		}
		return c
	}, text)
}

func keepOnly(text string, wanted func(rune) bool) string {
	return strings.Map(func(c rune) rune {
		if wanted(c) {
			return c
		}
		return -1
	}, text)
}

func isDigit(c rune) bool        { return '0' <= c && c <= '9' }
func isAlphanumeric(c rune) bool { return isDigit(c) || unicode.IsLetter(c) }
func isASCII(text string) bool   { return utf8.RuneCountInString(text) == len(text) }
