package anonymize

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Shorter values are replaced only where a field or a label names them: elsewhere, 123 is no CVV.
const (
	shortestCode   = 7
	shortestSecret = 6
	shortestWord   = 3
)

var (
	nameWord    = lazyRegexp(`[\pL\pM]+`)
	addressPart = lazyRegexp(`[^,\s][^,\n]*[^,\s]`)
)

// standIn returns the value's stand-in, and from now on replaces the value in free text.
func (r *Replacer) standIn(k kind, value string) string {
	switch k {
	case personName:
		return r.name(value)
	case street:
		return r.address(value)
	case town:
		r.count(town, fold(value))
		return r.word("Town%d", value)
	case email:
		r.count(email, fold(value))
		return r.spread(value, phrase{text: r.numbered("person%d@example.com", fold(value))})
	case birthDate:
		return r.birthDate(value)
	case credential:
		if keepOnly(value, isDigit) != value {
			return r.secret(value)
		}
	}
	return r.code(k, value)
}

func (r *Replacer) count(k kind, canonical string) {
	if r.found[k] == nil {
		r.found[k] = map[string]bool{}
	}
	r.found[k][canonical] = true
}

func (r *Replacer) numbered(format, canonical string) string {
	if r.standIns[canonical] == "" {
		r.standIns[canonical] = fmt.Sprintf(format, len(r.standIns)+1)
	}
	return r.standIns[canonical]
}

// spread has the value replaced in free text, also as a URL would hold it.
func (r *Replacer) spread(value string, p phrase) string {
	r.phrases.add(value, p)
	for _, escape := range []func(string) string{url.QueryEscape, url.PathEscape} {
		escaped := p
		escaped.text = escape(p.text)
		r.phrases.add(escape(value), escaped)
	}
	return p.text
}

func (r *Replacer) secret(value string) string {
	prefix := scheme().FindString(value)
	value = value[len(prefix):]
	r.count(credential, value)
	standIn := r.numbered("redacted-%d", value)
	if len(value) >= shortestSecret {
		r.spread(value, phrase{text: standIn, insideWords: len(value) >= anchorLength && strings.ContainsAny(value, anyDigit)})
	} else if len(value) >= shortestWord {
		r.short[value] = standIn
	}
	return prefix + standIn
}

func (r *Replacer) birthDate(value string) string {
	canonical := "born " + value
	if r.count(birthDate, value); r.standIns[canonical] == "" {
		r.standIns[canonical] = time.Date(1950, 1, len(r.found[birthDate]), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	if len(value) < shortestCode {
		return r.standIns[canonical][:len("2006")]
	}
	return r.spread(value, phrase{text: r.standIns[canonical]})
}

// name replaces word by word, so that first_name and full_name still agree.
func (r *Replacer) name(value string) string {
	parts := 0
	standIn := nameWord().ReplaceAllStringFunc(value, func(word string) string {
		parts++
		return r.word("Name%d", word)
	})
	if r.count(personName, fold(value)); parts > 1 {
		r.spread(value, phrase{text: standIn})
	}
	return standIn
}

// word is replaced in free text only where it has a capital: Will is a name, and will is not.
func (r *Replacer) word(format, word string) string {
	standIn := r.numbered(format, fold(word))
	if len(word) >= shortestWord {
		r.spread(word, phrase{text: standIn, properNoun: true})
	}
	return standIn
}

// address replaces part by part, so that a street on its own and a whole address still agree.
func (r *Replacer) address(value string) string {
	first := true
	return addressPart().ReplaceAllStringFunc(value, func(part string) string {
		if first {
			first = false
			r.count(street, fold(part))
			return r.spread(part, phrase{text: r.numbered("%d Example Street", fold(part))})
		} else if keepOnly(part, unicode.IsLetter) == "" {
			return r.code(postcode, part)
		}
		return r.word("Town%d", part)
	})
}

// code gives a number, or a mix of digits and letters, a stand-in with the same layout.
func (r *Replacer) code(k kind, value string) string {
	canonical := canonicalCode(value)
	r.count(k, canonical)
	for serial := len(r.found[k]); r.standIns[canonical] == "" || r.standIns[canonical] == canonical; serial++ {
		if code := newCode(k, canonical, serial); !r.taken[code] {
			r.standIns[canonical], r.taken[code] = code, true
		}
	}
	standIn := r.standIns[canonical]
	if len(canonical) >= shortestCode || len(canonical) >= shortestSecret && canonical != keepOnly(canonical, isDigit) {
		r.phrases.add(canonical, phrase{text: standIn})
		r.spread(value, phrase{text: layOut(standIn, value)})
	} else if len(canonical) >= shortestWord {
		r.short[value] = layOut(standIn, value)
	}
	return layOut(standIn, value)
}

func canonicalCode(value string) string { return strings.ToUpper(keepOnly(value, isAlphanumeric)) }

// newCode has a letter for each letter and a digit for each digit, unless the serial needs more. A card passes Luhn's check.
func newCode(k kind, like string, serial int) string {
	n := len(keepOnly(like, isDigit))
	// Each kind begins with a digit of its own, so that their serials do not meet.
	lead := 9 - max(0, slices.Index([]kind{nationalID, credential, bankAccount, postcode, phone}, k))
	digits := fmt.Sprintf("%d%0*d", lead, max(n-1, 0), serial)
	if k == card {
		digits = fmt.Sprintf("4%0*d", n-2, serial)
		digits += strconv.Itoa((10 - luhnSum(digits+"0")%10) % 10)
	}
	code := strings.Map(func(c rune) rune {
		if !isDigit(c) {
			return 'X'
		}
		c, digits = rune(digits[0]), digits[1:]
		return c
	}, like)
	return code + digits
}

// layOut puts the separators of like into code.
func layOut(code, like string) string {
	laidOut := strings.Map(func(c rune) rune {
		if isAlphanumeric(c) && code != "" {
			c, code = rune(code[0]), code[1:]
		}
		return c
	}, like)
	return laidOut + code
}

func luhnSum(digits string) (sum int) {
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2%10 + digit*2/10
		}
		sum += digit
	}
	return sum
}
