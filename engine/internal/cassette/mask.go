package cassette

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A mask is a value of one trial's, and the name that stands for it in every trial.
type mask struct{ value, name string }

// shortestID keeps an id such as "1" from masking other text.
const shortestID = 8

func ownValues(own map[string]string) (masks []mask) {
	for _, name := range []string{"PREFLIGHT_MCP_URL", "PREFLIGHT_URL", "PREFLIGHT_API_URL", "PREFLIGHT_WORKDIR", "PREFLIGHT_TRIAL_ID"} {
		if value := own[name]; value != "" {
			masks = append(masks, mask{value, "[trial:" + name + "]"})
		}
	}
	return masks
}

func replacers(masks []mask) (hide, reveal *strings.Replacer) {
	var hidden, revealed []string
	// Longer values come first, as one may begin with another.
	for _, m := range slices.SortedStableFunc(slices.Values(masks), func(a, b mask) int { return len(b.value) - len(a.value) }) {
		hidden, revealed = append(hidden, m.value, m.name), append(revealed, m.name, m.value)
	}
	return strings.NewReplacer(hidden...), strings.NewReplacer(revealed...)
}

// uuidOrTime matches a UUID, a time of day and a Unix time.
var uuidOrTime = regexp.MustCompile(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|\d+:\d\d(:\d\d(\.\d+)?)?|\d{10,}(\.\d+)?`)

func isUUID(match string) bool { return strings.Contains(match, "-") }

// maskMatches numbers the UUIDs and times that vary in the order that they appear, so that equal ones stay equal. It adds them to masks.
func maskMatches(text string, masks []mask, varies func(string) bool) (string, []mask) {
	names := map[string]string{}
	text = uuidOrTime.ReplaceAllStringFunc(text, func(match string) string {
		if !varies(match) {
			return match
		}
		if names[match] == "" {
			names[match] = fmt.Sprintf("[trial:value %d]", len(names))
			masks = append(masks, mask{match, names[match]})
		}
		return names[match]
	})
	return text, masks
}

// isTimeBetween reports whether a match could be a reading of the clock, here or in UTC. Any other time is data.
func isTimeBetween(match string, from, to time.Time) bool {
	var hour, minute int
	if isUUID(match) {
		return false
	} else if _, err := fmt.Sscanf(match, "%d:%d", &hour, &minute); err != nil {
		const digitsOfSeconds = 10
		seconds, _ := strconv.ParseInt(match[:min(len(match), digitsOfSeconds)], 10, 64)
		return from.Unix() <= seconds && seconds <= to.Unix()
	}
	for at := from.Truncate(time.Minute); !at.After(to); at = at.Add(time.Minute) {
		for _, clock := range []time.Time{at.Local(), at.UTC()} {
			if clock.Minute() == minute && (clock.Hour() == hour || (clock.Hour()+11)%12+1 == hour) {
				return true
			}
		}
	}
	return false
}
