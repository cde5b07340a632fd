package incident

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

var (
	sensitiveField = regexp.MustCompile(`(?i)passw|secret|token$|api.?key|authorization|cookie|credential|private.?key|card.?number|cvv|cvc|ssn|iban|phone`)
	sensitiveText  = []struct {
		pattern *regexp.Regexp
		standIn string
	}{
		{regexp.MustCompile(`(?i)\b(bearer|basic) [\w.~+/=-]{12,}|\b(sk|pk|rk|xox[a-z]|gh[pous]|AKIA)[-_]?[\w-]{16,}|\beyJ[\w-]+\.[\w-]+\.[\w-]+|\b(password|secret|token|api_?key)=[^\s&"]+`), "redacted-%d"},
		{regexp.MustCompile(`[\pL\pN._%+-]+@[\pL\pN-]+(\.[\pL\pN-]+)+`), "person%d@example.com"},
		{regexp.MustCompile(`\b[3-6]\d{3}([ -]?\d{4}){2}[ -]?\d{3,4}\b`), "card-%d"},
	}
)

// A scrubber gives each sensitive value one stand-in, so that what was equal in the trace stays equal.
type scrubber struct {
	secrets  *record.Redactor
	standIns map[string]string
}

func (s *scrubber) standIn(format, value string) string {
	if s.standIns[value] == "" {
		s.standIns[value] = fmt.Sprintf(format, len(s.standIns)+1)
	}
	return s.standIns[value]
}

func (s *scrubber) text(text string) string {
	text = s.secrets.String(text)
	for _, kind := range sensitiveText {
		text = kind.pattern.ReplaceAllStringFunc(text, func(found string) string { return s.standIn(kind.standIn, found) })
	}
	// A value that a field gave away as secret is as secret in a sentence.
	for _, value := range slices.Sorted(maps.Keys(s.standIns)) {
		if len(value) >= 6 {
			text = strings.ReplaceAll(text, value, s.standIns[value])
		}
	}
	return text
}

func (s *scrubber) value(value any) any {
	switch v := value.(type) {
	case string:
		return s.text(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = s.value(item)
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if _, isFlag := v[name].(bool); sensitiveField.MatchString(name) && v[name] != nil && !isFlag {
				fields[name] = s.standIn("redacted-%d", fmt.Sprint(v[name]))
			} else {
				fields[s.text(name)] = s.value(v[name])
			}
		}
		return fields
	}
	return value
}
