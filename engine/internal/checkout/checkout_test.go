//go:build unix

package checkout_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/engine/internal/checkout"
)

// layout has an agent in repo, and other code beside it in away.
const layout = `
mkdir -p repo/prompts away/bin && cd repo
echo 1 | tee agent.py helper.py prompts/system.txt ../away/agent.py ../away/bin/bot ../away/bin/python3 ../away/script ../away/log.txt
chmod +x ../away/bin/*
printf 'local.py\n.venv\n.env\nbuilt\n' >.gitignore
`

const commit = `
git init -q . && git add -A && git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm First
`

const aRun = `mkdir -p out/1/suite && echo '{"format":1,"run_id":"r"}' >out/1/run.json && touch out/1/report.md out/1/suite/suite.hcl`

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// agentIn makes the layout, and runs the script in repo. Commas part the words of a command.
func agentIn(t *testing.T, script, command, build string) checkout.Agent {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	top := t.TempDir()
	shell(t, top, layout+script)
	agent := checkout.Agent{Dir: filepath.Join(top, "repo"), Command: strings.Split(command, ","), Path: filepath.Join(top, "away", "bin")}
	if build != "" {
		agent.Build = strings.Split(build, ",")
	}
	return agent
}

func TestWhatTheCommitHolds(t *testing.T) {
	for name, c := range map[string]struct {
		script, command, build string
		outside                string // the end of the one path
		dirty                  bool
	}{
		"an interpreter on PATH":       {script: commit, command: "python3,agent.py"},
		"an interpreter by its path":   {script: commit, command: "../away/bin/python3,-m,agent,../away"},
		"an ignored interpreter":       {script: commit + "mkdir .venv; ln -s ../../away/bin/python3 .venv/python", command: ".venv/python,agent.py"},
		"an unknown interpreter":       {script: commit, command: "bot,agent.py"},
		"data outside":                 {script: commit + "touch .env", command: "uv,run,--env-file,.env,agent.py,../away,--log=../away/log.txt"},
		"a built program":              {script: commit + "cp ../away/bin/bot built", command: "./built", build: "make"},
		"a program built outside":      {script: commit, command: "../away/bin/bot", build: "go,build,-o,../away/bin/bot"},
		"a link within":                {script: "ln -s agent.py link.py" + commit, command: "python3,link.py"},
		"a run's folder":               {script: commit + aRun, command: "python3,agent.py"},
		"a run that is starting":       {script: commit + "mkdir out; touch out/.lock out/run.json.tmp", command: "python3,agent.py"},
		"another file in a run":        {script: commit + aRun + "; touch out/1/patch.py", command: "python3,agent.py", dirty: true},
		"a run's names without a run":  {script: commit + "mkdir suite; touch run.json suite/x.py", command: "python3,agent.py", dirty: true},
		"a new file that status hides": {script: commit + "git config status.showUntrackedFiles no; touch new.py", command: "python3,agent.py", dirty: true},
		"a script outside":             {script: commit, command: "python3,../away/agent.py", outside: "away/agent.py"},
		"a script with no extension":   {script: commit, command: "python3,-u,../away/script", outside: "away/script"},
		"a script in a shell's line":   {script: commit, command: "sh,-c,exec python3 '../away/agent.py'", outside: "away/agent.py"},
		"a folder outside":             {script: commit, command: "node,../away", outside: "away"},
		"a program on PATH":            {script: commit, command: "bot,prompts/system.txt", outside: "bin/bot"},
		"a program that is missing":    {script: commit, command: "absent", outside: "absent"},
		"a program behind env":         {script: commit, command: "env,MODE=test,bot", outside: "bin/bot"},
		"an ignored script":            {script: commit + "touch local.py", command: "python3,local.py", outside: "local.py"},
		"an ignored program":           {script: commit + "cp ../away/bin/bot built", command: "./built", outside: "built"},
		"a linked script":              {script: "ln -s ../away/agent.py link.py" + commit, command: "python3,link.py", outside: "away/agent.py"},
		"a linked package":             {script: "ln -s ../away lib" + commit, command: "python3,agent.py", outside: "away"},
		"a build that copies":          {script: commit, command: "python3,local.py", build: "cp,../away/agent.py,local.py", outside: "away/agent.py"},
	} {
		t.Run(name, func(t *testing.T) {
			got := checkout.Inspect(agentIn(t, c.script, c.command, c.build))
			outside := strings.Join(got.Outside, " ")
			if got.Commit == "" || got.Dirty != (c.dirty || c.outside != "") || len(got.Outside) != min(1, len(c.outside)) || !strings.HasSuffix(outside, c.outside) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestTheDigestFollowsTheCodeAlone(t *testing.T) {
	for place, script := range map[string]string{"in git": commit, "outside git": ""} {
		agent := agentIn(t, script, "python3,agent.py,../away/agent.py", "")
		digest := checkout.Inspect(agent).Digest
		if twin := checkout.Inspect(agentIn(t, script, "python3,agent.py,../away/agent.py", "")); twin.Digest != digest {
			t.Errorf("%s: a copy in another folder has another digest", place)
		}
		for _, step := range []struct {
			change  string
			differs bool
		}{
			{"echo 2 >agent.py", true},
			{"echo 3 >agent.py", true},
			{"echo 2 >helper.py", true},
			{"echo 2 >prompts/system.txt", true},
			{"echo 2 >../away/agent.py", true},
			{"touch new.py", true},
			{"rm helper.py", true},
			{"touch agent.log marker ledger.json", false},
			{"mkdir __pycache__; touch __pycache__/helper.pyc", false},
			{aRun, false},
		} {
			shell(t, agent.Dir, step.change)
			now := checkout.Inspect(agent).Digest
			if (now != digest) != step.differs {
				t.Errorf("%s, after %s: the digest differs: %t", place, step.change, now != digest)
			}
			digest = now
		}
	}
}

func TestAProgramOnPathHasADigestOfItsOwn(t *testing.T) {
	agent := agentIn(t, "", "bot", "")
	before := checkout.Inspect(agent)
	shell(t, agent.Dir, "echo 2 >../away/bin/bot")
	if now := checkout.Inspect(agent); now.ProgramDigest == before.ProgramDigest || now.Digest != before.Digest {
		t.Errorf("was %+v, now %+v", before, now)
	}
}
