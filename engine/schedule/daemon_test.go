package schedule_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/engine/schedule"
	"github.com/preflight/preflight/spec"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // the years of nights mostly wait for the disk
	m.Run()
}

const day = 24 * time.Hour

var newYear = time.Date(2028, 1, 1, 0, 0, 0, 0, time.UTC)

// A machine is a fake clock and a fake host around real daemons and their real state file.
type machine struct {
	t         *testing.T
	dir       string
	now, end  time.Time
	stop      func()
	schedules []*spec.Schedule
	takes     time.Duration // of each run
	// hazard is called wherever the daemon calls out. It may kill it, by panicking with killed.
	hazard func(running bool)

	begun    []record.Schedule // not counting those taken up again
	finished []record.Schedule
}

type killed struct{}

func newMachine(t *testing.T, now time.Time, schedules ...*spec.Schedule) *machine {
	return &machine{t: t, dir: t.TempDir(), now: now, schedules: schedules, hazard: func(bool) {}}
}

func at(t *testing.T, name, cron, zoneName string) *spec.Schedule {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	timing, err := spec.ParseTiming(cron, zone)
	if err != nil {
		t.Fatal(err)
	}
	return &spec.Schedule{Name: name, Timing: timing}
}

func (m *machine) Now() time.Time { return m.now }

func (m *machine) Sleep(_ context.Context, d time.Duration) {
	if d <= 0 {
		m.t.Fatalf("the daemon spins at %s", m.now)
	}
	m.pass(d)
	m.hazard(false)
}

func (m *machine) pass(d time.Duration) {
	if m.now = m.now.Add(d); !m.now.Before(m.end) {
		m.stop()
	}
}

func (m *machine) Schedules() []*spec.Schedule { return m.schedules }

func (m *machine) Run(due record.Schedule, again bool) schedule.Result {
	if due.Due.After(m.now) {
		m.t.Errorf("the run due %s began at %s", due.Due, m.now)
	}
	if !again {
		m.begun = append(m.begun, due)
	}
	m.hazard(true)
	m.pass(m.takes)
	m.finished = append(m.finished, due)
	return schedule.Result{Verdict: record.Passed}
}

func (m *machine) open() *schedule.Daemon {
	daemon, err := schedule.Open(m.dir, schedule.Options{Clock: m, PollEvery: time.Hour, Warn: func(err error) { m.t.Error(err) }})
	if err != nil {
		m.t.Fatal(err)
	}
	return daemon
}

// serve starts one daemon after another until the time has passed.
func (m *machine) serve(lasting time.Duration) {
	for m.end = m.now.Add(lasting); m.now.Before(m.end); {
		m.live()
	}
}

func (m *machine) live() {
	daemon := m.open()
	defer daemon.Close()
	defer func() {
		if cause := recover(); cause != nil && cause != (killed{}) {
			panic(cause)
		}
	}()
	var ctx context.Context
	ctx, m.stop = context.WithCancel(m.t.Context())
	daemon.Serve(ctx, m)
}

func (m *machine) want(runs string) {
	m.t.Helper()
	var got []string
	for _, run := range m.finished {
		got = append(got, strings.TrimSuffix(fmt.Sprintf("%s+%d", run.Due.UTC().Format("Jan 2 15:04"), run.Missed), "+0"))
	}
	if text := strings.Join(got, ", "); text != runs {
		m.t.Errorf("ran  %s\nwant %s", text, runs)
	}
	m.finished = nil
}

func TestAYearOfNightsRunsOnceEach(t *testing.T) {
	for seed, c := range []struct{ zone, clock string }{
		{"America/New_York", "02:30"}, {"America/New_York", "01:30"}, {"Europe/Berlin", "02:30"},
		{"Australia/Lord_Howe", "02:15"}, {"Australia/Lord_Howe", "01:45"},
		{"America/Santiago", "00:00"}, {"America/Santiago", "23:30"},
	} {
		t.Run(c.zone+" "+c.clock, func(t *testing.T) {
			t.Parallel()
			nightly := at(t, "nightly", c.clock[3:]+" "+c.clock[:2]+" * * *", c.zone)
			zone := nightly.Timing.Zone
			m := newMachine(t, time.Date(2027, 12, 31, 23, 45, 0, 0, zone), nightly)
			m.takes = 10 * time.Minute
			random, kills, cuts := rand.New(rand.NewPCG(uint64(seed), 7)), 0, 0
			m.hazard = func(running bool) {
				// Around each change of the clocks, the daemon is restarted at every chance.
				start, _ := m.now.In(zone).ZoneBounds()
				switch roll := random.IntN(100); {
				case running && roll < 25:
					cuts++
					m.now = m.now.Add(time.Duration(random.IntN(60)) * time.Minute)
					panic(killed{})
				case running:
				case m.now.Sub(start) < 3*time.Hour:
					panic(killed{})
				case roll < 3:
					kills++
					m.now = m.now.Add(time.Duration(random.IntN(300)) * time.Minute)
					panic(killed{})
				case roll < 6:
					m.stop()
				case roll < 9: // a suspend, or a correction either way
					m.now = m.now.Add(time.Duration(random.IntN(300)-90) * time.Minute)
				}
			}
			m.serve(368 * day)

			if kills < 50 || cuts < 50 || len(m.finished) < 366 || len(m.begun) > len(m.finished)+1 {
				t.Fatalf("%d kills while idle, %d mid-run, %d runs begun, %d finished", kills, cuts, len(m.begun), len(m.finished))
			}
			moved := 0
			for i, run := range m.finished[:366] {
				due := run.Due.In(zone)
				if due.Year() != 2028 || due.YearDay() != i+1 || run.Missed != 0 || !run.Due.Equal(m.begun[i].Due) {
					t.Fatalf("night %d is %+v", i+1, run)
				}
				if start, _ := due.ZoneBounds(); due.Format("15:04") != c.clock {
					if moved++; moved > 1 || !due.Equal(start) {
						t.Errorf("a run is due at %s", due)
					}
				}
			}
		})
	}
}

func TestMissedNightsAreCaughtUpOnce(t *testing.T) {
	m := newMachine(t, newYear.Add(12*time.Hour), at(t, "n", "0 2 * * *", "UTC"))
	m.serve(day)
	m.want("Jan 2 02:00") // and the first start owed nothing
	m.now = m.now.Add(4 * day)
	m.serve(day)
	m.want("Jan 6 02:00+3, Jan 7 02:00")
}

func TestAWrongClockNeitherSilencesNorRepeats(t *testing.T) {
	m := newMachine(t, newYear, at(t, "n", "0 2 * * *", "UTC"))
	m.serve(12 * time.Hour)
	m.want("Jan 1 02:00")
	for _, wrong := range []time.Time{time.Unix(0, 0), newYear.AddDate(3, 0, 0), newYear.Add(time.Hour)} {
		m.now = wrong
		m.serve(3 * time.Hour)
	}
	m.want("Jan 1 02:00, Dec 31 02:00+1094, Jan 1 02:00") // of 1970, 2030 and 2031
	m.now = newYear.Add(12 * time.Hour)
	m.serve(2 * day)
	m.want("Jan 2 02:00, Jan 3 02:00")
}

func TestABusyScheduleStarvesNoOther(t *testing.T) {
	m := newMachine(t, newYear, at(t, "busy", "* * * * *", "UTC"), at(t, "n", "0 2 * * *", "UTC"))
	m.takes = 50 * time.Minute
	m.serve(2 * day)
	m.finished = slices.DeleteFunc(m.finished, func(run record.Schedule) bool { return run.Name == "busy" })
	m.want("Jan 1 02:00, Jan 2 02:00")
}

func TestAnEditOwesNothingForThePast(t *testing.T) {
	m := newMachine(t, newYear, at(t, "n", "0 2 * * *", "UTC"))
	m.serve(12 * time.Hour)
	m.schedules = []*spec.Schedule{at(t, "n", "0 9 * * *", "UTC"), at(t, "added", "0 10 * * *", "UTC")}
	m.serve(day)
	m.want("Jan 1 02:00, Jan 2 09:00, Jan 2 10:00")
	// A night that was missed is owed still.
	m.now, m.schedules = m.now.Add(day), []*spec.Schedule{at(t, "n", "0 8 * * *", "UTC")}
	m.serve(time.Hour)
	m.want("Jan 3 08:00")
}

func TestStatusOutlivesARestart(t *testing.T) {
	m := newMachine(t, newYear, at(t, "n", "0 2 * * *", "UTC"))
	m.serve(12 * time.Hour)
	daemon := m.open()
	defer daemon.Close()
	daemon.Follow(m.schedules)
	got, night := daemon.Statuses()[0], newYear.Add(2*time.Hour)
	if got.Running || !got.LastSuccess.Equal(night) || !got.LastRun.Equal(night) || !got.Next.Equal(night.Add(day)) {
		t.Errorf("got %+v", got)
	}
}

func TestDamagedStateIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ".serve.json"), []byte("{"), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := schedule.Open(dir, schedule.Options{}); err == nil || !strings.Contains(err.Error(), "remove it") {
		t.Errorf("got %v", err)
	}
}

func TestASecretIsNotRemembered(t *testing.T) {
	open, closed := at(t, "open", "@daily", "Europe/Berlin"), at(t, "closed", "@daily", "UTC")
	open.Before, closed.Before = []string{"git", "pull"}, []string{"fetch", "--key=sk-12345678"}
	suite := &spec.Suite{Name: "shop", Schedules: []*spec.Schedule{open, closed}, Secrets: []*spec.Secret{{Name: "KEY", FromEnv: "KEY"}}}
	m := newMachine(t, newYear)
	daemon := m.open()
	daemon.Remember("/suite", suite, schedule.Redactor(suite, func(string) string { return "sk-12345678" }))
	_ = daemon.Close()

	daemon = m.open()
	defer daemon.Close()
	got := daemon.Recall("/suite").Schedules
	if !slices.Equal(got[0].Before, open.Before) || got[0].Timing.Zone.String() != "Europe/Berlin" || got[1].Before != nil || daemon.Recall("/other") != nil {
		t.Errorf("got %+v and %+v", got[0], got[1])
	}
}
