package record

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A needle is one spelling of a secret.
type needle struct {
	secret, form string
	text         []byte
	alone        bool // it does not count inside a longer number
}

// A hit is a secret at data[from:to].
type hit struct {
	secret, form string
	from, to     int
}

const plain, urlEncoded, inBase64 = "plain", "URL-encoded", "base64"

// A shortNumber turns up by chance in times, ids and digests, which redaction would spoil.
var shortNumber = regexp.MustCompile(`^\d{1,7}$`)

// insideNumber reports whether data[from:to] is part of a longer number, or of a hexadecimal id.
func insideNumber(data []byte, from, to int) bool {
	const idLength = 16
	before, after := data[max(0, from-idLength):from], data[to:min(len(data), to+idLength)]
	around := func(digits string) int {
		return len(before) - len(bytes.TrimRight(before, digits)) + len(after) - len(bytes.TrimLeft(after, digits))
	}
	return around("0123456789") > 0 || around("0123456789abcdef")+to-from >= idLength
}

func needlesFor(secrets map[string]string) []needle {
	var needles []needle
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		value := strings.TrimSpace(secrets[name])
		if value == "" {
			continue
		}
		seen := map[string]bool{"": true}
		add := func(form, text string) {
			if !seen[text] {
				seen[text] = true
				needles = append(needles, needle{name, form, []byte(text), strings.HasPrefix(name, "var.") && shortNumber.MatchString(text)})
			}
		}
		quoted, _ := json.Marshal(value)
		for _, text := range []string{value, unwrapped(value), strings.ToValidUTF8(value, "\uFFFD"), unquoted(string(quoted)), unquoted(strconv.QuoteToASCII(value))} {
			add(plain, text)
		}
		add(urlEncoded, strings.ReplaceAll(value, " ", "+"))
		for _, core := range base64Cores(value) {
			add(inBase64, core)
			add(inBase64, strings.NewReplacer("+", "-", "/", "_").Replace(core))
		}
	}
	return needles
}

func unquoted(text string) string { return text[1 : len(text)-1] }

func unwrapped(text string) string { return strings.NewReplacer("\r", "", "\n", "").Replace(text) }

// base64Cores returns the characters that the value alone decides, at each of
// the three offsets that it can have inside a longer base64 text.
func base64Cores(value string) []string {
	const shortest = 6 // fewer characters turn up by chance
	var cores []string
	for offset := range 3 {
		text := base64.StdEncoding.EncodeToString(append(make([]byte, offset), value...))
		if from, to := (offset*8+5)/6, (offset+len(value))*8/6; to-from >= shortest {
			cores = append(cores, text[from:to])
		}
	}
	return cores
}

// find returns the secrets in data in order. It looks at the text as it is,
// and again with escapes decoded and line breaks removed, since encoders differ
// in what they escape and base64 is often wrapped.
func (r *Redactor) find(data []byte) []hit {
	hits := r.search(data)
	if bytes.ContainsAny(data, "%\n\\") {
		if more := r.search(fold(data, nil)); len(more) > 0 {
			var origins []span
			fold(data, &origins)
			for _, h := range more {
				h.from, h.to = origins[h.from].from, origins[h.to-1].to
				if h.form == plain && bytes.Contains(data[h.from:h.to], []byte("%")) {
					h.form = urlEncoded
				}
				hits = append(hits, h)
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	return hits
}

func (r *Redactor) search(data []byte) []hit {
	var hits []hit
	for _, n := range r.needles {
		for from := 0; ; {
			i := bytes.Index(data[from:], n.text)
			if i < 0 {
				break
			}
			from += i + len(n.text)
			if !n.alone || !insideNumber(data, from-len(n.text), from) {
				hits = append(hits, hit{n.secret, n.form, from - len(n.text), from})
			}
		}
	}
	return hits
}

type span struct{ from, to int }

// fold decodes %XX and \/, and drops line breaks, real or written \n. If
// origins is not nil, it gets the place in data of each byte of the result.
func fold(data []byte, origins *[]span) []byte {
	folded := make([]byte, 0, len(data))
	var decoded [1]byte
	for i := 0; i < len(data); i++ {
		from, b := i, data[i]
		switch {
		case b == '%' && i+2 < len(data):
			if _, err := hex.Decode(decoded[:], data[i+1:i+3]); err == nil {
				b, i = decoded[0], i+2
			}
		case b == '\\' && i+1 < len(data) && data[i+1] == '/':
			b, i = '/', i+1
		case b == '\\' && i+1 < len(data) && (data[i+1] == 'n' || data[i+1] == 'r'):
			b, i = '\n', i+1
		}
		if b == '\n' || b == '\r' {
			continue
		}
		folded = append(folded, b)
		if origins != nil {
			*origins = append(*origins, span{from, i + 1})
		}
	}
	return folded
}

// Revealer puts secrets back into redacted JSON.
func Revealer(secrets map[string]string) *strings.Replacer {
	var pairs []string
	for name, value := range secrets {
		quoted, _ := json.Marshal(value)
		pairs = append(pairs, marker(name), unquoted(string(quoted)))
	}
	return strings.NewReplacer(pairs...)
}

func marker(secret string) string { return "[redacted:" + secret + "]" }

// OwnSecrets names the variables with Preflight's own credentials, which are kept out of records like the suite's.
func OwnSecrets() []string {
	return []string{"SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET", "PREFLIGHT_DASHBOARD_TOKEN", "TEMPORAL_API_KEY"}
}
