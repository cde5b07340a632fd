package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zones

	"github.com/robfig/cron/v3"
)

// A Timing is a cron expression in a time zone.
type Timing struct {
	Cron string
	Zone *time.Location

	every time.Duration
	// wall is asked about clock readings dressed as UTC. Given a real zone,
	// the library skips the times in a spring gap and repeats those of autumn.
	wall *cron.SpecSchedule
}

// ParseTiming reads five cron fields, a word such as @daily, or @every and a duration.
func ParseTiming(expression string, zone *time.Location) (Timing, error) {
	fields := strings.Fields(expression)
	t := Timing{Cron: strings.Join(fields, " "), Zone: zone}
	switch {
	case strings.Contains(t.Cron, "TZ="):
		return t, errors.New("the zone belongs in the timezone attribute")
	case len(fields) == 2 && fields[0] == "@every":
		var err error
		if t.every, err = parseDays(fields[1]); err != nil || t.every < time.Second {
			return t, errors.New("@every takes a duration of at least 1s")
		}
		return t, nil
	case len(fields) == 5:
		fields[4] = sundayAsZero(fields[4])
	case !strings.HasPrefix(t.Cron, "@"):
		return t, fmt.Errorf("it needs 5 fields, and has %d", len(fields))
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return t, err
	}
	t.wall, _ = parsed.(*cron.SpecSchedule)
	if t.wall == nil || t.wall.Next(time.Unix(0, 0).UTC()).IsZero() {
		return t, errors.New("no date matches it, so it would never run")
	}
	return t, nil
}

var (
	weekdayRange   = regexp.MustCompile(`^([0-7])(?:-([0-7]))?(/\d+)?$`)
	weekdayNumbers = strings.NewReplacer("sun", "0", "mon", "1", "tue", "2", "wed", "3", "thu", "4", "fri", "5", "sat", "6")
)

// sundayAsZero rewrites a Sunday that ends the week, as in 7 or mon-sun, which crontab takes and the library does not.
func sundayAsZero(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for i, part := range parts {
		match := weekdayRange.FindStringSubmatch(weekdayNumbers.Replace(strings.ToLower(part)))
		if match == nil {
			continue
		}
		first, last, step := match[1], match[2], match[3]
		switch {
		case first == "7" && (last == "" || last == "7"):
			parts[i] = "0-0" + step
		case first == "7":
			parts[i] = "0-" + last + step
		case last == "7" || last == "0" && first != "0":
			parts[i] = first + "-6" + step
			from, _ := strconv.Atoi(first)
			if every, _ := strconv.Atoi(strings.TrimPrefix(step, "/")); (7-from)%max(every, 1) == 0 {
				parts[i] += ",0"
			}
		}
	}
	return strings.Join(parts, ",")
}

// parseDays reads a duration, which may be a number of days such as "30d".
func parseDays(text string) (time.Duration, error) {
	days, ok := strings.CutSuffix(text, "d")
	if !ok {
		return time.ParseDuration(text)
	}
	hours, err := time.ParseDuration(days + "h")
	if err != nil || strings.Trim(days, "0123456789.") != "" || hours > 100_000*time.Hour {
		return 0, fmt.Errorf("%q is not a number of days", text)
	}
	return 24 * hours, nil
}

// Next returns the first time after the given one, or zero if there is none in five years.
//
// A time that the clocks skip comes at the moment they change, and one that they repeat
// comes the first time only. A cron that names every hour simply follows the clocks.
func (t Timing) Next(after time.Time) time.Time {
	if t.every > 0 {
		return after.Truncate(t.every).Add(t.every).In(t.Zone)
	}
	const allHours = 1<<24 - 1
	namesHours := t.wall.Hour&allHours != allHours
	// Each turn searches one stretch in which the zone's offset stays the same.
	for within := after.In(t.Zone); ; {
		offset := offsetAt(within)
		start, end := within.ZoneBounds()
		if !end.IsZero() && !end.After(within) {
			end = end.Add(24 * time.Hour) // package time ends a leap year's last stretch a day early
		}
		reading := after.UTC().Add(offset)
		if namesHours && !start.IsZero() {
			eve := start.Add(-time.Second)
			lastReading := eve.UTC().Add(offsetAt(eve))
			if after.Before(start) || lastReading.After(reading) {
				reading = lastReading
			}
		}
		next := t.wall.Next(reading)
		if next.IsZero() {
			return next
		}
		next = next.Add(-offset).In(t.Zone)
		if next.Before(start) {
			return start
		} else if end.IsZero() || next.Before(end) {
			return next
		}
		after, within = end.Add(-time.Second), end
	}
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
