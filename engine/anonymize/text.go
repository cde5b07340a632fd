package anonymize

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// lazyRegexp compiles at first use. Compiling this package's expressions at start-up would slow every command.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// A pattern finds values in free text: its last group that matched, or else the whole match.
type pattern struct {
	kind kind
	// needs is a character that a match must hold. Most strings have none, and are not searched.
	needs  string
	regexp func() *regexp.Regexp
}

const (
	anyDigit   = "0123456789"
	properName = `\p{Lu}[\pL'’-]*\p{Ll}`
	// said stands between a label and its value, as in "my SSN is 1".
	said = `(?: (?:number|no\.?))?(?: is| was)?[ :#=]+`
)

var patterns = []pattern{
	{credential, "@", lazyRegexp(`://[^\s/:@]*:([^\s/]+)@|://([\w-]{16,})@`)},
	{credential, " ", lazyRegexp(`(?i)\b(?:bearer|basic) ([\w.~+/=-]*[\d=][\w.~+/=-]{6,}|[\w.~+/=-]{6,}[\d=][\w.~+/=-]*|[\w.~+/=-]{20,})`)},
	{credential, "-_.A", lazyRegexp(`\b(?:(?:sk|pk|rk|xox[a-z]|xapp|gh[pousr]|github_pat|glpat|whsec|hf|npm)[-_][\w-]{16,}|A[KS]IA[0-9A-Z]{12,}|AIza[\w-]{30,}|eyJ[\w-]+\.[\w-]+\.[\w-]+)`)},
	{credential, "-", lazyRegexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`)},
	{credential, "/", lazyRegexp(`(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]+)|/bot(\d+:[\w-]{20,})|[?&](?:sig|key)=([^\s&"'#]{12,})`)},
	{credential, " ", lazyRegexp(`(?i)\b(?:password|passcode|api key|token|pin|cvv|cvc) (?:is |was )?([^\s"',;]*\d[^\s"',;]*[^\s"',;.])`)},
	{email, "@", lazyRegexp(`://[^\s/]*@()|[\pL\pN][\pL\pN._%+-]*@[\pL\pN-]+(?:\.[\pL\pN-]+)*\.\pL{2,}`)},
	{card, anyDigit, lazyRegexp(`(?i)\bcard` + said + `(\d(?:[ -]?\d){12,15})\b`)},
	{nationalID, anyDigit, lazyRegexp(`\b(?i:ssn|social security|passport|national id|tax id)` + said + `([A-Z]{0,2}\d(?:[ .-]?\d){5,13}[A-Z]?)\b`)},
	{phone, anyDigit, lazyRegexp(`\B\+\d(?:[ ().-]{0,2}\d){7,14}\b|\(\d{3}\) ?\d{3}[ .-]\d{4}\b|\b(?i:phone|mobile|call me (?:at|on))` + said + `(\d(?:[ .-]?\d){6,14})\b`)},
	{personName, " ", lazyRegexp(`\b(?:(?i:my name is)|(?:Mrs?|Ms|Miss|Dr)\.?) (` + properName + `(?: ` + properName + `){0,2})`)},
}

// shapes also fit things that are not personal, so they give way to a field that says so.
var shapes = []pattern{
	{card, anyDigit, lazyRegexp(`\b[3-6]\d{3}(?:(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{5})\b`)},
	{nationalID, anyDigit, lazyRegexp(`\b(?:\d{3}-\d{2}-\d{4}|[A-Z]{2} ?\d{2} ?\d{2} ?\d{2} ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d{2})\b`)},
	{bankAccount, anyDigit, lazyRegexp(`\b[A-Z]{2}\d{2} ?[A-Z0-9]{4}(?: ?\d{4}){2,6}(?: ?\d{1,3})?\b`)},
	{street, anyDigit, lazyRegexp(`\b\d{1,5}[A-Za-z]? (?:(?:\p{Lu}[\pL'.-]*|\d+(?:st|nd|rd|th)) ){1,3}` +
		`(?:Street|St|Avenue|Ave|Road|Rd|Lane|Ln|Boulevard|Blvd|Drive|Way|Court|Place|Terrace|Square|Close|Parkway)\b|\p{Lu}\pL+(?:straße|strasse|weg|gasse|straat) \d{1,4}\b`)},
}

var (
	digitRun   = lazyRegexp(`\d(?:[ ().-]{0,2}\d){6,}`)
	cardShape  = lazyRegexp(`\b(?:3[47]\d{13}|(?:4\d|5[1-5]|2[2-7]|6[025]|35)\d{14})\b`)
	properRun  = lazyRegexp(properName + `(?: ` + properName + `)+`)
	assignment = lazyRegexp(`([A-Za-z][\w-]*)\\?["']?[ \t]*([:=])[ \t]*(\\?["']?)`)
	scheme     = lazyRegexp(`^(?i:bearer|basic|token) `)
	unescape   = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r")
)

// scan learns what a text gives away by its shape or its labels.
func (r *Replacer) scan(text string) {
	if r.scanned[text] {
		return
	}
	r.scanned[text] = true
	text = unescape.Replace(text)
	r.scanOnce(text)
	if decoded, err := url.PathUnescape(text); err == nil && decoded != text {
		r.scanOnce(decoded)
	}
}

func (r *Replacer) scanOnce(text string) {
	for _, p := range patterns {
		p.each(text, func(before, value string) { r.learnLabelled(p.kind, before, value) })
	}
	if strings.ContainsAny(text, ":=") {
		r.scanAssignments(text)
	}
	r.runs = append(r.runs, digitRun().FindAllString(text, -1)...)
	if r.ordinary[text] {
		return
	}
	for _, p := range shapes {
		p.each(text, func(_, value string) { r.guesses = append(r.guesses, guess{p.kind, value}) })
	}
	for _, digits := range cardShape().FindAllString(text, -1) {
		if luhnSum(digits)%10 == 0 {
			r.guesses = append(r.guesses, guess{card, digits})
		}
	}
	for _, run := range properRun().FindAllString(text, -1) {
		parts := strings.Fields(run)
		for i, part := range parts[1:] {
			if givenNames[parts[i]] {
				r.guesses = append(r.guesses, guess{personName, parts[i] + " " + part})
			}
		}
	}
}

func (p pattern) each(text string, found func(before, value string)) {
	if !strings.ContainsAny(text, p.needs) {
		return
	}
	for _, at := range p.regexp().FindAllStringSubmatchIndex(text, -1) {
		group := len(at) - 2
		for at[group] < 0 {
			group -= 2
		}
		found(text[at[0]:at[group]], text[at[group]:at[group+1]])
	}
}

// learnLabelled also learns the value with its label, since one as short as a PIN is not replaced on its own.
func (r *Replacer) learnLabelled(k kind, label, value string) {
	if !fits(k, value) {
		return
	}
	standIn := r.standIn(k, value)
	if _, alone := r.phrases.standIns[fold(value)]; !alone && label != "" {
		r.phrases.add(label+value, phrase{text: r.phrases.replace(label) + standIn})
	}
}

// scanAssignments finds name=value and "name": "value" in URLs, headers, logs and broken JSON.
func (r *Replacer) scanAssignments(text string) {
	const longestPersonal = 200
	done := 0
	for _, at := range assignment().FindAllStringSubmatchIndex(text, -1) {
		name, sign, quote := words(text[at[2]:at[3]]), text[at[4]:at[5]], text[at[6]:at[7]]
		k := kindOfName(name)
		if at[0] < done || k == "" || k == ordinary || strings.HasPrefix(text[at[1]:], "{") {
			continue
		}
		rest, ends := text[at[1]:], " \t\r\n&;,\"'<>)]}\\"
		if k != credential {
			rest = rest[:min(len(rest), longestPersonal)]
		}
		if quote != "" {
			ends = quote
		} else if strings.HasSuffix(name, "cookie") {
			ends = "\r\n\"'"
		} else if sign == ":" && k != credential {
			ends = "\r\n;,.\"'<>]}"
		}
		end := len(scheme().FindString(rest))
		if i := strings.IndexAny(rest[end:], ends); i >= 0 {
			end += i
		} else {
			end = len(rest)
		}
		value := strings.TrimSpace(rest[:end])
		// In "invalid token: expired", the word after the colon is no token.
		if prose := sign == ":" && quote == "" && !strings.Contains(name, "pass") && value == strings.ToLower(value) && !strings.ContainsAny(value, anyDigit); !prose {
			r.learnLabelled(k, text[at[0]:at[1]], value)
		}
		done = at[1] + end
		if !fits(k, value) {
			done = at[1]
		}
	}
}

// givenNames tells a person from a product where nothing else does. It leaves out those that are also common words.
var givenNames = func() map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(`Aaron Adam Ahmed Aisha Alan Alex Alexander Ali Alice Amanda Amir Amy Ana Andrea Andrew Angela Ann Anna Anne
		Anthony Antonio Arjun Ashley Barbara Ben Benjamin Betty Bob Brian Carlos Carmen Carol Catherine Charles Charlotte Chen Chloe Chris Christopher
		Claire Daniel David Deborah Diana Diego Dmitri Donald Donna Edward Elena Elizabeth Emily Emma Eric Erika Eva Fatima Francesca Gary George
		Giulia Hannah Hans Hassan Helen Henry Hiroshi Ibrahim Isabel Isabella Ivan Jacob James Jan Jane Jason Javier Jean Jeffrey Jennifer Jessica
		Joe John Jonathan Jorge Jose José Joseph Joshua Juan Julia Julie Karen Kate Kenneth Kevin Kim Laura Li Liam Linda Lisa Luca Lucas Lucy Luis
		Marco Margaret Maria María Marie Martin Mary Matthew Mei Melissa Mia Michael Michelle Miguel Mike Mohamed Mohammed Muhammad Nancy Natalia
		Nicholas Nicole Noah Olga Oliver Olivia Omar Patricia Patrick Paul Pedro Peter Pierre Priya Rachel Rahul Raj Rebecca Richard Robert Ryan Sam
		Samuel Sandra Sara Sarah Scott Sofia Sophia Sophie Stephanie Stephen Steven Susan Thomas Timothy Tom Wei William Yuki Yusuf Zoe`) {
		set[name] = true
	}
	return set
}()
