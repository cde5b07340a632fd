package gateway

import (
	"regexp"
	"strconv"
	"time"
)

var (
	idField = regexp.MustCompile(`(?i:(^|[_-])(id|uuid|sid))$|[a-z](Id|ID)$`)
	// perRequestField matches what differs between two answers about one write.
	perRequestField = regexp.MustCompile(`(?i:^(req|request|trace|span|correlation)[_-]?id$|time|date$|_at$|_ms$|duration|latency|elapsed|^took$|rate.?limit)|[a-z]At$`)
	repeatWord      = regexp.MustCompile(`(?i)duplicate|dedup|replay|already`)
)

// isSecondWrite reports whether the answer to a repeated key tells of another write than the first answer did.
// Ids that the system made decide. Without any, every field that both answers have does.
func isSecondWrite(args map[string]any, first, again any) bool {
	given, before := map[any]bool{}, map[string]any{}
	eachField(args, "", "", func(_, _ string, value any) { given[value] = true })
	eachField(first, "", "", func(path, _ string, value any) { before[path] = value })

	var sameID, otherID, saysRepeat, differs bool
	eachField(again, "", "", func(path, name string, value any) {
		old, common := before[path]
		text, _ := value.(string)
		_, notTime := time.Parse(time.RFC3339, text)
		switch {
		case old != value && (repeatWord.MatchString(text) || value == true && repeatWord.MatchString(name)):
			saysRepeat = true
		case !common || value == nil || old == nil || perRequestField.MatchString(name) || notTime == nil:
		case idField.MatchString(name):
			sameID, otherID = sameID || old == value && !given[value], otherID || old != value
		default:
			differs = differs || old != value
		}
	})
	return otherID || differs && !sameID && !saysRepeat
}

// eachField visits what is neither a list nor an object. Name is that of the innermost field.
func eachField(value any, path, name string, visit func(path, name string, value any)) {
	switch v := value.(type) {
	case map[string]any:
		for field, item := range v {
			eachField(item, path+"."+field, field, visit)
		}
	case []any:
		for i, item := range v {
			eachField(item, path+"."+strconv.Itoa(i), name, visit)
		}
	default:
		visit(path, name, value)
	}
}
