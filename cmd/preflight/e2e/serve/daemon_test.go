// Package serve_test runs preflight serve through the built binary.
package serve_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/engine/schedule"
)

func TestMain(m *testing.M) {
	// These tests mostly wait. -parallel still overrides this.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	testkit.Main(m)
}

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
	s.must(os.MkdirAll(filepath.Dir(path), 0o777))
	s.must(os.WriteFile(path+".tmp", []byte(text), 0o666))
	s.must(os.Rename(path+".tmp", path))
}

func (s *site) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(text)
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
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
	testkit.Eventually(s.t, fmt.Sprint(n, " trials have started"), func() bool { return strings.Count(s.read("starts"), "\n") >= n })
}

// trials returns the ids of the newest run's finished trials.
func (s *site) trials() (ids []string) {
	s.t.Helper()
	for trial, err := range (&record.Folder{Dir: s.runs()[0].Dir}).Trials() {
		s.must(err)
		ids = append(ids, trial.ID)
	}
	return ids
}

func (s *site) messages(text string) int {
	return len(slices.DeleteFunc(s.slack.Messages(), func(m fake.Message) bool { return !strings.Contains(m.Shown, text) }))
}

type daemon struct {
	*site
	cmd *exec.Cmd
	log string // the file of both its streams
}

func (s *site) serve(args ...string) *daemon {
	return s.start(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
}

func (s *site) start(args ...string) *daemon {
	s.t.Helper()
	log, err := os.CreateTemp(s.dir, "log-")
	s.must(err)
	defer log.Close()
	d := &daemon{site: s, cmd: exec.Command("preflight", args...), log: filepath.Base(log.Name())}
	d.cmd.Dir, d.cmd.Env, d.cmd.Stdout, d.cmd.Stderr = s.dir, slices.Concat(os.Environ(), s.slack.Env(), s.env), log, log
	s.must(d.cmd.Start())
	s.t.Cleanup(func() {
		if d.cmd.ProcessState == nil {
			d.kill()
		}
		if s.t.Failed() {
			s.t.Logf("%v printed:\n%s", args, d.printed())
		}
	})
	return d
}

func (d *daemon) printed() string { return d.read(d.log) }

func (d *daemon) await(text string, times int) {
	d.t.Helper()
	testkit.Eventually(d.t, fmt.Sprintf("it has printed %q %d times", text, times), func() bool { return strings.Count(d.printed(), text) >= times })
}

func (d *daemon) exits(code int, text string) {
	d.t.Helper()
	stuck := time.AfterFunc(2*time.Minute, func() { _ = d.cmd.Process.Kill() })
	defer stuck.Stop()
	_ = d.cmd.Wait()
	if got := d.cmd.ProcessState.ExitCode(); got != code || !strings.Contains(d.printed(), text) {
		d.t.Fatalf("exit %d, want %d and %q", got, code, text)
	}
}

func (d *daemon) terminate() { d.must(d.cmd.Process.Signal(syscall.SIGTERM)) }

func (d *daemon) stop() {
	d.t.Helper()
	d.terminate()
	d.exits(0, "")
}

func (d *daemon) kill() {
	_ = d.cmd.Process.Kill()
	_ = d.cmd.Wait()
}
