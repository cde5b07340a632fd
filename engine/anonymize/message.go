package anonymize

import (
	"strings"
)

var (
	lastSentence = lazyRegexp(`[^.?!\n]+[.?!:\s]*$`)
	bareValue    = lazyRegexp(`^(\S*\d\S*|[\d ()+./-]+)$`)
	// messageWord keeps 12.50 and A-123 whole, so that no part of them is taken for a PIN.
	messageWord = lazyRegexp(`[\pL\pM\pN]+(?:[.,/_-][\pL\pM\pN]+)*`)
)

// LearnMessage is Learn for a user's words. A bare value takes its kind from the question before it, as "4821" does from "Your PIN?".
func (r *Replacer) LearnMessage(question, text string) {
	r.Learn("", text)
	value, k := strings.TrimRight(strings.TrimSpace(text), "."), kindAskedFor(question)
	if k == personName && !personShape().MatchString(value) || k != personName && k != street && !bareValue().MatchString(value) {
		return
	}
	if fits(k, value) && (k != street || strings.ContainsAny(value, anyDigit)) {
		r.standIn(k, value)
	}
}

// kindAskedFor returns "" unless the question names one kind of value, and nothing else that could be its answer.
func kindAskedFor(question string) (asked kind) {
	const longestLabel = 3
	parts := nameWord().FindAllString(fold(lastSentence().FindString(question)), -1)
	for end := range parts {
		label := strings.Join(parts[max(0, end+1-longestLabel):end+1], "_")
		k := kindOfName(label)
		if strings.HasSuffix(label, "your_name") {
			k = personName
		}
		if k != "" && asked != "" && k != asked {
			return ""
		} else if k != "" {
			asked = k
		}
	}
	return asked
}

// Message is Text for a user's words. An agent copies them into its arguments, so it also replaces
// the known values that other text keeps: short ones such as a postcode, and names typed in lower case.
func (r *Replacer) Message(text string) string {
	r.settle()
	text = strings.ToValidUTF8(text, "\uFFFD")
	places := messageWord().FindAllStringIndex(text, -1)
	wordAt := func(i int) string { return text[places[i][0]:places[i][1]] }
	isName := func(i int) bool { return i >= 0 && i < len(places) && r.phrases.standIns[fold(wordAt(i))].properNoun }
	var out strings.Builder
	done, covered := 0, r.phrases.covered(text)
	for i, at := range places {
		word := wordAt(i)
		standIn := r.short[word]
		if isName(i) && word == fold(word) && (len(places) == 1 || isName(i-1) || isName(i+1)) {
			standIn = r.phrases.standIns[word].text
		}
		// A word inside a longer value, such as a phone number, goes with that value.
		if standIn != "" && !r.ordinary[word] && !covered[at[0]] {
			out.WriteString(r.Text(text[done:at[0]]) + standIn)
			done = at[1]
		}
	}
	return out.String() + r.Text(text[done:])
}
