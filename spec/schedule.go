package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Schedule says when preflight serve runs the suite, and how.
type Schedule struct {
	Name   string
	Timing Timing

	Only, Categories, Tags []string
	Vars                   []string // NAME=VALUE
	Trials, Parallel       int      // 0 for the default
	Approvals              string   // auto, scripted or slack
	// ApprovalTimeout, if not 0, takes the place of every policy's timeout.
	ApprovalTimeout time.Duration
	Baseline        string // a run's id or folder

	Before        []string
	BeforeTimeout time.Duration

	Notify  string // always, on_change or never
	Channel string // its own, or else the slack block's

	// Keep and KeepFor each spare runs from pruning. With neither, all are spared.
	Keep    int
	KeepFor time.Duration
	Source  Source
}

func decodeSchedule(b *block) {
	b.text("description")
	s := &Schedule{
		Name:            b.name(),
		Timing:          decodeTiming(b),
		Vars:            decodeScheduleVars(b),
		Trials:          b.count("trials", 0, 1, MaxTrials),
		Parallel:        b.count("parallel", 0, 1, 10_000),
		Approvals:       cmp.Or(b.oneOf("approvals", "approval mode", []string{"auto", "scripted", "slack"}), "auto"),
		ApprovalTimeout: b.days("approval_timeout"),
		Baseline:        b.text("baseline"),
		Before:          b.command("before"),
		BeforeTimeout:   b.duration("before_timeout", 10*time.Minute, time.Millisecond),
		Keep:            b.count("keep", 0, 1, 1_000_000),
		KeepFor:         b.days("keep_for"),
		Source:          b.source(),
	}
	if s.Approvals == "slack" && b.suite.Slack == nil {
		b.fail(b.place("approvals"), "there is no channel to ask in", `Add slack { channel = "…" } to the suite.`)
	}
	decodeNotify(b, s)
	decodeSelection(b, s)
	b.suite.Schedules = append(b.suite.Schedules, s)
}

func decodeTiming(b *block) Timing {
	b.require("cron")
	name := b.text("timezone")
	zone, err := time.LoadLocation(name)
	if err != nil {
		b.fail(b.place("timezone"), fmt.Sprintf("unknown time zone %q", name), `Use a name from the IANA database, such as "Europe/Berlin" or "America/New_York".`)
	}
	_, given := b.value("cron")
	timing, err := ParseTiming(b.text("cron"), zone)
	if given && err != nil {
		b.fail(b.place("cron"), "invalid cron: "+err.Error(),
			`Write minute, hour, day, month and weekday, as in "30 2 * * mon-fri"; or "@daily", "@hourly" or "@every 6h".`)
	}
	return timing
}

// days reads a duration that is long enough to be written in days. It is 0 if absent.
func (b *block) days(name string) time.Duration {
	_, given := b.value(name)
	duration, err := parseDays(b.text(name))
	if given && (err != nil || duration <= 0) {
		b.fail(b.place(name), name+" is not a duration above zero", `Write a number with a unit, such as "12h" or "30d".`)
	}
	return duration
}

func decodeScheduleVars(b *block) (assignments []string) {
	values := b.object("vars")
	for _, name := range sortedKeys(values) {
		if !b.known(b.placeOf("vars", name), "variable", name, sortedKeys(b.suite.Vars)) || values[name] == nil {
			continue
		}
		text, isText := values[name].(string)
		if !isText {
			text = Literal(values[name])
		}
		// Runs that do not use this value would copy it with the suite, unredacted. The header is blamed so as not to quote it.
		if slices.Contains(b.suite.Sensitive, name) && b.placeOf("vars", text) != b.place("vars") {
			b.fail(b.syntax.DefRange(), fmt.Sprintf("%s spells out the sensitive variable %q", b, name),
				"Give it to preflight serve as %s%s, or take it from another sensitive variable.", varPrefix, strings.ToUpper(name))
		}
		assignments = append(assignments, name+"="+text)
	}
	return assignments
}

func decodeNotify(b *block, s *Schedule) {
	s.Notify, s.Channel = b.oneOf("notify", "notify mode", []string{"always", "on_change", "never"}), b.text("channel")
	if s.Channel == "" && b.suite.Slack != nil {
		s.Channel = b.suite.Slack.Channel
	}
	switch {
	case s.Channel != "":
		s.Notify = cmp.Or(s.Notify, "always")
	case s.Notify == "" || s.Notify == "never":
		s.Notify = "never"
	default:
		b.fail(b.place("notify"), "there is no channel to notify", `Set channel here, or add slack { channel = "…" } to the suite.`)
	}
}
