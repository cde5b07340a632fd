package spec_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preflight/preflight/spec"
)

func nightly(lines string) string { return block(`schedule "n"`, `cron = "0 2 * * *"; `+lines) }

func withCron(cron string) string { return block(`schedule "n"`, `cron = "`+cron+`"`) }

const slackBlock = "slack { channel = \"C1\" }\n"

func TestScheduleMistakes(t *testing.T) {
	for _, c := range []struct{ suite, word, text string }{
		{`schedule "n" {}`, "schedule", "has no cron"},
		{withCron(""), `""`, "has 0"},
		{withCron("0 0 2 * * *"), "0 0 2", "has 6"},
		{withCron("0 25 * * *"), "25", "above maximum"},
		{withCron("0 2 30 2 *"), "30", "never run"},
		{withCron(", * * * *"), ",", "never run"},
		{withCron("@reboot"), "@reboot", "@daily"},
		{withCron("@every 0s"), "@every", "at least 1s"},
		{withCron("@every"), "@every", "invalid cron"},
		{withCron("TZ=UTC"), "TZ", "timezone attribute"},
		{nightly(`timezone = "Berlin"`), "Berlin", "Europe/Berlin"},
		{nightly(`only = ["plian"]`), "plian", `Did you mean "plain"?`},
		{nightly(`only = []`), "[]", "Leave it out"},
		{nightly(`tags = ["slow"]`), "slow", "matches no scenario"},
		{nightly(`categories = ["retry"]`), "retry", "matches no scenario"},
		{nightly(`categories = ["retyr"]`), "retyr", `Did you mean "retry"?`},
		{scenario("") + nightly(`categories = ["retry"]; only = ["plain"]`), "schedule", "selects no scenario"},
		{"variable \"model\" { default = 1 }\n" + nightly(`vars = { modell = 2 }`), "modell", `Did you mean "model"?`},
		{nightly(`approvals = "terminal"`), "terminal", "unknown approval mode"},
		{nightly(`approvals = "slack"`), "slack", "no channel"},
		{nightly(`notify = "always"`), "always", "no channel"},
		{slackBlock + nightly(`notify = "onchange"`), "onchange", `Did you mean "on_change"?`},
		{nightly(`trials = 0`), "0", "from 1"},
		{nightly(`keep = 0`), "0", "from 1"},
		{nightly(`keep_for = "1 month"`), "month", "30d"},
		{nightly(`keep_for = "1m2d"`), "1m2d", "30d"},
		{nightly(`keep_for = "-1h"`), "-1h", "above zero"},
		{nightly(`before = "git pull"`), "git pull", "list"},
	} {
		t.Run(c.word+" "+c.text, func(t *testing.T) { refused(t, c.suite, c.word, c.text) })
	}
}

func TestSchedule(t *testing.T) {
	got := *valid(t, slackBlock+"variable \"model\" { default = \"a\" }\nvariable \"sizes\" { default = [1] }\n"+nightly(
		`timezone = "Europe/Berlin"; only = ["pl*"]; vars = { model = "b", sizes = [2, 3] }; trials = 5; approval_timeout = "12h"; before = ["git", "pull"]; keep_for = "30d"`,
	)).Schedules[0]
	if got.Timing.Zone.String() != "Europe/Berlin" {
		t.Errorf("the zone is %s", got.Timing.Zone)
	}
	want := spec.Schedule{
		Name: "n", Timing: got.Timing, Source: got.Source, Only: []string{"pl*"}, Vars: []string{"model=b", "sizes=[2, 3]"}, Trials: 5,
		Approvals: "auto", ApprovalTimeout: 12 * time.Hour, Before: []string{"git", "pull"}, BeforeTimeout: 10 * time.Minute,
		Notify: "always", Channel: "C1", KeepFor: 30 * 24 * time.Hour,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if bare := valid(t, nightly("")).Schedules[0]; bare.Notify != "never" || bare.Timing.Zone != time.UTC {
		t.Errorf("without Slack or a zone: %+v", bare)
	}
}

func TestScheduleSelectionThatVariablesDecide(t *testing.T) {
	matrix := "variable \"sizes\" { default = [1] }\n" + scenario(`matrix = { n = var.sizes }`)
	valid(t, matrix+nightly(`only = ["s[n=2]"]; vars = { sizes = [2] }`))
	refused(t, matrix+nightly(`only = ["z[n=2]"]; vars = { sizes = [2] }`), "z", "matches no scenario")
	// A --var of someone's own run must not make a mistake of the schedule.
	suite, mistakes := load(t, matrix+nightly(`only = ["s[n=1]"]`), spec.Options{Vars: []string{"sizes=[2]"}})
	if mistakes != nil || len(suite.Warnings) != 1 {
		t.Errorf("want one warning, got %v", mistakes)
	}
}

func TestScheduleMayNotSpellOutASensitiveValue(t *testing.T) {
	keys := block(`variable "key"`, `sensitive = true; default = "none"`) + block(`variable "other"`, `sensitive = true; default = "other-key-1234"`)
	valid(t, keys+nightly(`vars = { key = var.other }`))
	_, mistakes := load(t, keys+nightly(`vars = { key = "sk-live-12345678" }`), spec.Options{})
	if len(mistakes) != 1 || strings.Contains(mistakes.Error(), "sk-live") {
		t.Errorf("want one mistake that does not quote the value:\n%v", mistakes)
	}
}

func TestScheduleTimes(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"skipped", "30 2 * * *", "America/New_York", "2027-03-13T12:00:00Z", "14 03:00-0400, 15 02:30-0400"},
		{"repeated", "30 1 * * *", "America/New_York", "2027-11-06T12:00:00Z", "07 01:30-0400, 08 01:30-0500"},
		{"asked within the repeat", "30 2 * * *", "Europe/Berlin", "2027-10-31T01:10:00Z", "01 02:30+0100"},
		{"two skipped", "0,30 2,3 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z", "28 03:00+0200, 28 03:30+0200, 29 02:00+0200"},
		{"hourly in spring", "30 * * * *", "Europe/Berlin", "2027-03-28T00:00:00Z", "28 01:30+0100, 28 03:30+0200"},
		{"hourly in autumn", "@hourly", "Europe/Berlin", "2027-10-30T23:30:00Z", "31 02:00+0200, 31 02:00+0100, 31 03:00+0100"},
		{"quarters", "*/15 * * * *", "Australia/Lord_Howe", "2027-04-03T14:40:00Z", "04 01:45+1100, 04 01:30+1030, 04 01:45+1030, 04 02:00+1030"},
		{"no midnight", "@daily", "America/Santiago", "2027-09-04T12:00:00Z", "05 01:00-0300, 06 00:00-0300"},
		{"the end of a leap year", "0 2 * * *", "Europe/Berlin", "2040-12-30T12:00:00Z", "31 02:00+0100, 01 02:00+0100, 02 02:00+0100"},
		{"leap day", "0 2 29 2 *", "Europe/Berlin", "2040-03-01T00:00:00Z", "29 02:00+0100"},
		{"sunday as 7", "0 2 * * 6-7", "UTC", "2027-01-01T00:00:00Z", "02 02:00+0000, 03 02:00+0000, 09 02:00+0000"},
		{"every", "@every 6h", "UTC", "2027-01-01T07:13:00Z", "01 12:00+0000, 01 18:00+0000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			timing := valid(t, block(`schedule "n"`, `cron = "`+c.cron+`"; timezone = "`+c.zone+`"`)).Schedules[0].Timing
			at, err := time.Parse(time.RFC3339, c.after)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			want := strings.Split(c.want, ", ")
			for range want {
				at = timing.Next(at)
				got = append(got, at.Format("02 15:04-0700"))
			}
			if !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestScheduleWeekdays(t *testing.T) {
	for weekdays, want := range map[string]string{
		"mon-sun": "Mon Tue Wed Thu Fri Sat Sun", "0-7": "Mon Tue Wed Thu Fri Sat Sun", "FRI-Sun": "Fri Sat Sun", "sat-7": "Sat Sun",
		"7": "Sun", "7-7": "Sun", "sun-sun": "Sun", "3,7": "Wed Sun", "7-2": "Mon Tue Sun", "mon-fri": "Mon Tue Wed Thu Fri",
		"1-7/2": "Mon Wed Fri Sun", "tue-sun/2": "Tue Thu Sat", "*/3": "Wed Sat Sun", "8": "", "1-8": "", "1-7/0": "", "fri-mon": "",
	} {
		timing, err := spec.ParseTiming("0 2 * * "+weekdays, time.UTC)
		var days []string
		if err == nil {
			monday := time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
			for at := timing.Next(monday); at.Before(monday.AddDate(0, 0, 7)); at = timing.Next(at) {
				days = append(days, at.Format("Mon"))
			}
		}
		if got := strings.Join(days, " "); got != want {
			t.Errorf("%s: got %q and %v, want %q", weekdays, got, err, want)
		}
	}
}
