package nightly_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/engine/schedule"
)

// A site is a suite's folder, in which daemons are started, and its Slack.
type site struct {
	t     *testing.T
	dir   string
	slack *fake.Server
	env   []string
}

// shop has one scenario, whose agent is the script agent.sh.
const shop = `
suite "shop" {}
slack { channel = "` + fake.Channel + `" }
agent "clerk" { command = ["sh", "agent.sh"] }
scenario "checkout" {
  category = "happy_path"
  expect { outcome = "completed" }
}
`

// held logs each trial's start. From the third on, it waits for the file "go".
const held = `echo $PREFLIGHT_TRIAL_ID >> starts
while [ $(wc -l < starts) -gt 2 ] && [ ! -e go ]; do sleep 0.05; done`

const (
	often = `cron = "@every 1s"`
	// rare comes only through site.due.
	rare = `cron = "0 0 29 2 *"`
)

func newSite(t *testing.T, agent string, schedule ...string) *site {
	t.Parallel()
	s := &site{t: t, dir: testkit.Suite(t, shop), slack: fake.New(t, fake.User{ID: "U0A"})}
	s.write("agent.sh", agent)
	s.schedule(schedule...)
	return s
}

func (s *site) schedule(lines ...string) {
	s.write("schedule.hcl", "schedule \"nightly\" {\n"+strings.Join(lines, "\n")+"\n}\n")
}

// write replaces a file whole, since a daemon may be reading it.
func (s *site) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	testkit.Must(s.t, os.MkdirAll(filepath.Dir(path), 0o777))
	testkit.Must(s.t, os.WriteFile(path+".tmp", []byte(text), 0o666))
	testkit.Must(s.t, os.Rename(path+".tmp", path))
}

// due leaves the state of a daemon that has been down since before the last leap day, so that one rare run is owed.
func (s *site) due() {
	s.write(".preflight/runs/.serve.json", fmt.Sprintf(
		`{"format": 1, "schedules": {"nightly": {"cron": "0 0 29 2 *", "timezone": "UTC", "marks": [%q]}}}`,
		time.Now().AddDate(-4, 0, 0).Format(time.RFC3339)))
}

// runs are newest first.
func (s *site) runs() []schedule.Run { return schedule.Runs(filepath.Join(s.dir, ".preflight/runs")) }

func (s *site) awaitStarts(n int) {
	s.t.Helper()
	testkit.Eventually(s.t, fmt.Sprint(n, " trials have started"), func() bool { return strings.Count(testkit.Read(s.dir, "starts"), "\n") >= n })
}

// trials returns the ids of the newest run's finished trials.
func (s *site) trials() (ids []string) {
	s.t.Helper()
	for trial, err := range (&record.Folder{Dir: s.runs()[0].Dir}).Trials() {
		testkit.Must(s.t, err)
		ids = append(ids, trial.ID)
	}
	return ids
}

func (s *site) messages(text string) int {
	return len(slices.DeleteFunc(s.slack.Messages(), func(m fake.Message) bool { return !strings.Contains(m.Shown, text) }))
}

func (s *site) serve(args ...string) *testkit.Process {
	return s.start(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
}

func (s *site) start(args ...string) *testkit.Process {
	return testkit.Spawn(s.t, s.dir, append(s.slack.Env(), s.env...), "preflight", args...)
}
