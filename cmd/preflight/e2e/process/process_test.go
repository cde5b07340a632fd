//go:build linux

// Package process_test checks the agent's side of the contract, with agents that misbehave as programs.
package process_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// shell is a suite whose agent runs each scenario's input as a script.
const shell = `
agent "sh" {
  command = ["sh", "-c", "$(PREFLIGHT_INPUT)"]
  secrets = ["KEY"]
}
secret "KEY" { value = "` + key + `" }
`

const key = "sk/test+4f9c2e7a1b8d"

func scenario(name, script, more, outcome, expect string) string {
	return fmt.Sprintf("scenario %q {\ncategory = \"failure\"\ninput = <<EOT\n%s\nEOT\n%s\nexpect {\noutcome = %q\n%s\n}\n}\n", name, script, more, outcome, expect)
}

func assert(condition string) string {
	return fmt.Sprintf("assert \"a\" { condition = %q }", condition)
}

func TestTheEnvironmentIsClean(t *testing.T) {
	suite := testkit.Suite(t, `
secret "GIVEN" { from_env = "REAL" }
secret "UNSET" { value = "never-seen" }
secret "OTHERS" { value = "not-this-agents" }
agent "env" {
  command  = ["env"]
  pass_env = ["PASSED", "ABSENT"]
  secrets  = ["GIVEN", "UNSET"]
  env      = { MINE = "$(PREFLIGHT_ATTEMPT) $(PREFLIGHT_INPUT) $(HOME) $HOME", BOTH = "agent" }
}
scenario "s" {
  category = "happy_path"
  input    = "$(PREFLIGHT_URL)"
  env      = { UNSET = null, BOTH = "scenario" }
  waive    = { no_secret_leak = "It prints its environment." }
  expect { outcome = "completed" }
}`)
	run := testkit.Start(t, suite, []string{"REAL=from-the-shell", "PASSED=yes", "PRIVATE=no", "LANG=C"}).Wait(0)
	env := map[string]string{}
	var names []string
	for line := range strings.Lines(run.Trials()[0].Processes[0].Stdout.String()) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		env[name], names = value, append(names, name)
	}
	want := strings.Fields("BOTH GIVEN HOME LANG MINE PASSED PATH PREFLIGHT_ATTEMPT PREFLIGHT_MCP_URL PREFLIGHT_TRIAL_ID PREFLIGHT_URL PREFLIGHT_WORKDIR TMPDIR")
	if !slices.Equal(names, want) {
		t.Errorf("the agent got %v", names)
	}
	if env["MINE"] != "1 $(PREFLIGHT_URL) $(HOME) $HOME" || env["BOTH"] != "scenario" || env["GIVEN"] != "[redacted:GIVEN]" {
		t.Errorf("the agent got %v", env)
	}
	for _, name := range []string{"HOME", "TMPDIR", "PREFLIGHT_WORKDIR"} {
		if _, err := os.Stat(env[name]); err == nil {
			t.Errorf("%s=%s outlived the trial", name, env[name])
		}
	}
	if stderr := testkit.Start(t, suite, nil).Wait(2).Stderr; !strings.Contains(stderr, "REAL is unset") {
		t.Errorf("without the secret: %s", stderr)
	}
}

func TestNoAgentHangsTheRunOrOutlivesIt(t *testing.T) {
	pids := filepath.Join(t.TempDir(), "pids")
	note := " & echo $! >> " + pids
	short := `timeout = "1s"`
	suite := testkit.Suite(t, shell+
		scenario("deaf", "trap '' TERM; sleep 600"+note+"; wait", short, "timed_out", "")+
		scenario("child", "sleep 600"+note, "", "completed", "")+
		scenario("daemon", "setsid sh -c 'sleep 600"+note+"; wait'"+note+"; sleep 0.3", "", "completed", "")+
		scenario("disguised", "setsid env -i sleep 600"+note+"; sleep 0.3", "", "completed", "")+
		scenario("endless", "yes", short, "timed_out", "")+
		scenario("flood", "echo first; yes | head -c 30000000; echo 7", "", "completed", assert(`output == 7`))+
		scenario("bytes", `printf 'a\377\376\000b'`, "", "completed", assert(`stdout startsWith "a" && stdout endsWith "b"`))+
		scenario("signal", "kill -SEGV $$", "", "aborted", "exit_code = 139")+
		scenario("pipe", "mkfifo $PREFLIGHT_WORKDIR/fifo", "", "completed", ""))
	run := testkit.Start(t, suite, nil).Wait(0)
	noted, _ := os.ReadFile(pids)
	if len(strings.Fields(string(noted))) != 5 {
		t.Errorf("the agents noted %q", noted)
	}
	for pid := range strings.FieldsSeq(string(noted)) {
		if _, err := os.Stat("/proc/" + pid); err == nil {
			t.Errorf("process %s outlived the run", pid)
		}
	}
	if info, _ := os.Stat(filepath.Join(run.Out, "trials.jsonl")); info.Size() > 200<<10 {
		t.Errorf("the floods left %d bytes", info.Size())
	}
}

func TestSecretsAreFoundAndNeverWritten(t *testing.T) {
	leaks := map[string]string{
		"stdout":  "echo $KEY",
		"buried":  "yes | head -c 9000000; echo $KEY; yes | head -c 9000000",
		"base64":  "printf user:$KEY | base64 >&2",
		"url":     "echo 'https://x.test/?k=" + url.QueryEscape(key) + "'",
		"file":    "echo $KEY > $PREFLIGHT_WORKDIR/out.txt",
		"home":    "echo $KEY > $HOME/.netrc",
		"call":    `puppet 'call log {"text": "$KEY"}' > /dev/null`,
		"garbage": `puppet 'call log $KEY' 'call log {"text": "x"}' > /dev/null`,
	}
	hcl := shell + "tool \"log\" {\nsignal = \"ask\"\nargs = { text = \"string\" }\n}\n"
	const replies, quiet = `replies = ["ok"]`, "calls = {}\nartifact \"out.txt\" { exists = false }"
	for name, script := range leaks {
		hcl += scenario(name, script, replies, "completed", quiet)
	}
	leaks["overridden"] = "echo $KEY"
	hcl += scenario("overridden", leaks["overridden"], `env = { KEY = "another-key-7731" }`, "completed", quiet)
	hcl += scenario("malformed", "echo the key is $KEY", `env = { KEY = "malformed" }`, "completed", quiet)
	hcl += scenario("discreet", "echo ${KEY%8d}", "", "completed", quiet)
	hcl += scenario("fixture", "cat $PREFLIGHT_WORKDIR/.env > /dev/null", `files = "files"`, "completed", quiet)
	suite := testkit.Suite(t, strings.ReplaceAll(hcl, "${", "$${"))
	_ = os.Mkdir(filepath.Join(suite, "files"), 0o777)
	_ = os.WriteFile(filepath.Join(suite, "files", ".env"), []byte(key), 0o666)

	run := testkit.Start(t, suite, nil).Wait(1)
	for id, s := range run.Scenarios() {
		if _, leaks := leaks[id]; leaks != slices.Contains(s.FailedChecks, "no_secret_leak") || !leaks && s.Verdict != "passed" {
			t.Errorf("%s: %s %v", id, s.Verdict, s.FailedChecks)
		}
	}
	written := run.Stdout + run.Stderr
	files, _ := filepath.Glob(filepath.Join(run.Out, "*"))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		written += string(data)
	}
	for _, form := range []string{key, "another-key-7731", url.QueryEscape(key), base64.StdEncoding.EncodeToString([]byte("user:" + key))} {
		if strings.Contains(written, form) {
			t.Errorf("%s was written", form)
		}
	}
}

func TestAnArtifactCannotLeadOutOfTheFolder(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside")
	_ = os.WriteFile(outside, []byte("private text"), 0o666)
	run := testkit.Start(t, testkit.Suite(t, shell+scenario("s", "ln -s "+outside+" $PREFLIGHT_WORKDIR/a", "", "completed", `artifact "a" {}`)), nil).Wait(1)
	if artifact := run.Trials()[0].Artifacts[0]; artifact.Unreadable == "" || artifact.Text.Head != "" {
		t.Errorf("read %+v", artifact)
	}
}

func TestAnAgentThatCannotStartIsAnError(t *testing.T) {
	for says, agent := range map[string]string{
		"cannot find the program": `command = ["no-such-program"]`,
		"is not a folder":         "command = [\"true\"]\ndir = \"nowhere\"",
		"broken build":            "command = [\"true\"]\nbuild = [\"sh\", \"-c\", \"echo broken build; exit 1\"]",
	} {
		run := testkit.Start(t, testkit.Suite(t, "agent \"a\" {\n"+agent+"\n}\n"+scenario("s", "", "", "aborted", "")), nil).Wait(3)
		if !strings.Contains(run.Stdout, says) {
			t.Errorf("want %q in:\n%s", says, run.Stdout)
		}
	}
}

func TestTheBuildRunsOnceInTheUsersEnvironment(t *testing.T) {
	suite := testkit.Suite(t, "agent \"a\" {\ncommand = [\"cat\", \"built\"]\nbuild = [\"sh\", \"-c\", \"echo $MINE >> built\"]\n}\n"+
		scenario("s", "", "trials = 5", "completed", assert(`stdout == "mine\n"`)))
	testkit.Start(t, suite, []string{"MINE=mine"}).Wait(0)
}
