//go:build linux

package durability_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// carryOn does as a user would: it resumes the run in out, or starts it if it never began.
func carryOn(t *testing.T, suite, out string, env []string) *testkit.Run {
	flag := "--out"
	if exists(out, "run.json") {
		flag = "--resume"
	}
	return testkit.Start(t, suite, env, "--parallel", "3", flag, out)
}

func TestAHundredKillsLoseNothing(t *testing.T) {
	t.Parallel()
	const seed, trials = 8, 40
	random, temp := rand.New(rand.NewPCG(seed, seed)), t.TempDir()
	env := []string{"TMPDIR=" + temp, testkit.Isolated}
	suite := testkit.Suite(t, shell+scenario("s", "sleep 0.01", fmt.Sprint("trials = ", trials)))
	for i := range 10 {
		testkit.Must(t, os.WriteFile(filepath.Join(suite, fmt.Sprint(i, ".hcl")), []byte("# So that copying the suite takes a while.\n"), 0o666))
	}
	for kills := 0; kills < 100; {
		out, kept := filepath.Join(t.TempDir(), "run"), ""
		lines := func() int { return strings.Count(testkit.Read(out, "trials.jsonl"), "\n") }
		// Each kill comes a random while after a sign of progress, so that a slow machine reaches every stage too.
		stages := []func() bool{
			func() bool { return true },
			func() bool { return exists(out) },
			func() bool { return exists(out, "suite") },
			func() bool { return lines() >= trials/4 },
			func() bool { return lines() >= trials/2 },
			func() bool { return lines() >= trials*3/4 },
			func() bool { return lines() == trials },
			func() bool { return !exists(out, "junit.xml") && exists(out, "report.json") },
		}
		for _, reached := range stages {
			run := carryOn(t, suite, out, env)
			for !reached() && alive(fmt.Sprint(run.Cmd.Process.Pid)) {
				time.Sleep(200 * time.Microsecond)
			}
			time.Sleep(time.Duration(random.Int64N(int64(time.Millisecond) << random.IntN(5))))
			_ = run.Cmd.Process.Kill()
			_ = run.Cmd.Wait()
			if code := run.Cmd.ProcessState.ExitCode(); code == -1 {
				kills++
			} else {
				run.Wait(0)
			}
			now := testkit.Read(out, "trials.jsonl")
			if !strings.HasPrefix(now, kept) {
				t.Fatalf("seed %d: kill %d changed trials that had finished", seed, kills)
			}
			kept = now[:strings.LastIndexByte(now, '\n')+1]
			if report := testkit.Read(out, "report.json"); report != "" && (!json.Valid([]byte(report)) || lines() != trials) {
				t.Fatalf("seed %d: kill %d left, for %d trials, the report %s", seed, kills, lines(), report)
			}
			// A kill seldom lands inside a write, so tear the last line by hand.
			if kept != "" && lines() < trials && random.IntN(2) == 0 {
				testkit.Must(t, os.WriteFile(filepath.Join(out, "trials.jsonl"), []byte(kept+kept[:random.IntN(strings.IndexByte(kept, '\n')+1)]), 0o666))
			}
		}
		finished := carryOn(t, suite, out, env).Wait(0)
		wantEachOnce(t, finished, trials)
		testkit.WantIsolated(t, finished.Trials()[0])
		if !maps.Equal(contents(t, suite), contents(t, filepath.Join(out, "suite"))) {
			t.Errorf("seed %d: the copy of the suite is not whole", seed)
		}
		if drafts, _ := filepath.Glob(filepath.Join(out, "*.tmp")); drafts != nil {
			t.Errorf("seed %d: drafts are left: %v", seed, drafts)
		}
	}
	testkit.Eventually(t, "no process, mount or temporary folder is left", func() bool {
		return mentioning(temp) == nil && empty(temp) && !strings.Contains(testkit.Read("/proc/self/mountinfo"), temp)
	})
}

func TestTheReportOfAnInterruptedRunDoesNotOutliveAResume(t *testing.T) {
	t.Parallel()
	suite := testkit.Suite(t, shell+scenario("quick", "true", "")+scenario("stuck", "echo >> begun; exec sleep 600", ""))
	run := testkit.Start(t, suite, nil, "--parallel", "1")
	testkit.Eventually(t, "the last trial runs", func() bool { return testkit.Read(suite, "begun") == "\n" })
	run.Signal(os.Interrupt).Wait(130)
	reports := []string{"report.json", "report.html", "report.md", "junit.xml"}
	for _, name := range reports {
		testkit.Contains(t, testkit.Read(run.Out, name), "stuck")
	}
	testkit.Contains(t, testkit.Read(run.Out, "report.json"), `"interrupted": true`)

	run = testkit.Start(t, suite, nil, "--resume", run.Out)
	testkit.Eventually(t, "it runs again", func() bool { return testkit.Read(suite, "begun") == "\n\n" })
	run.Signal(os.Kill).Wait(-1)
	for _, name := range reports {
		if exists(run.Out, name) {
			t.Errorf("%s is still there", name)
		}
	}
}

func TestNothingOutlivesAKilledRunnerAndNothingElseIsTouched(t *testing.T) {
	t.Parallel()
	const note = " & echo $! >> pids; "
	const brood = "echo $$ >> pids; touch $HOME/x; chmod 0 $HOME; sleep 600" + note + "setsid sleep 600" + note +
		"(setsid env -i sleep 600" + note + "); setsid sh -c 'trap \"\" TERM HUP; sleep 600" + note + "wait'" + note + "wait"
	temp := t.TempDir()
	start := func(hcl string) (*testkit.Run, []string) {
		suite := testkit.Suite(t, hcl)
		run := testkit.Start(t, suite, []string{"TMPDIR=" + temp})
		testkit.Eventually(t, "all have started", func() bool { return len(strings.Fields(testkit.Read(suite, "pids"))) == 6 })
		return run, strings.Fields(testkit.Read(suite, "pids"))
	}
	kill := func(run *testkit.Run, pids []string) {
		run.Signal(os.Kill).Wait(-1)
		for _, pid := range pids {
			testkit.Eventually(t, "process "+pid+" is dead", func() bool { return !alive(pid) })
		}
	}
	neighbour, spared := start(shell + scenario("s", brood, `timeout = "10m"`))
	theirs, _ := os.ReadDir(temp)

	kill(start(shell + scenario("s", brood, "")))
	kill(start(fmt.Sprintf("agent \"a\" {\ncommand = [\"true\"]\nbuild = [\"sh\", \"-c\", %q]\n}\n", strings.Replace(brood, "touch $HOME/x; chmod 0 $HOME; ", "", 1)) + scenario("s", "", "")))
	testkit.Eventually(t, "only the neighbour's folder is left", func() bool {
		left, _ := os.ReadDir(temp)
		return len(left) == len(theirs) && exists(temp, theirs[0].Name())
	})
	for _, pid := range spared {
		if !alive(pid) {
			t.Errorf("process %s of another run was ended", pid)
		}
	}
	kill(neighbour, spared)
	testkit.Eventually(t, "the watchdogs have gone too", func() bool { return empty(temp) && mentioning(temp) == nil })
}

func TestALiveWriteIsNeverRepeatedByAResume(t *testing.T) {
	t.Parallel()
	const live, sandbox, reading = "effect = \"write\"\nidentity = \"all\"", "effect = \"write\"\nidentity = \"all\"\nsandbox = true", `effect = "read"`
	for name, c := range map[string]struct {
		tool              string
		signal            os.Signal
		exit, sent, calls int
	}{
		"killed":      {live, os.Kill, -1, 1, 0},
		"interrupted": {live, os.Interrupt, 130, 1, 1},
		"a sandbox":   {sandbox, os.Kill, -1, 2, 1},
		"a read":      {reading, os.Interrupt, 130, 2, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			suite := testkit.Suite(t, shell+"tool \"pay\" {\n"+c.tool+"\ncommand = [\"sh\", \"-c\", \"echo >> sent\"]\n}\n"+
				scenario("s", "puppet 'call pay {}'; test -e answered && exit; touch answered; exec sleep 600", "trials = 2"))
			run := testkit.Start(t, suite, nil, "--parallel", "1")
			testkit.Eventually(t, "the call is answered", func() bool { return exists(suite, "answered") })
			run.Signal(c.signal).Wait(c.exit)

			run = testkit.Start(t, suite, nil, "--parallel", "1", "--resume", run.Out).Wait(map[int]int{1: 3, 2: 0}[c.sent])
			trials := run.Trials()
			if sent := len(testkit.Read(suite, "sent")) - 1; sent != c.sent || len(trials) != 2 || len(trials[0].Calls) != c.calls || trials[1].Verdict != "passed" {
				t.Fatalf("the first trial's call was sent %d times\n%s", sent, run.Stdout)
			}
			if c.tool == live {
				testkit.Contains(t, testkit.Read(run.Out, "report.md"), "begun to write to a live system", "by hand")
			}
		})
	}
}
