package protocols_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestWhatReachesARESTUpstream(t *testing.T) {
	t.Parallel()
	const writes, once = "writes = true", "effects = { charge = 1 }\n"
	const keyed, dropped = `call charge {"who":"ann","key":"k"};`, `call charge {"who":"drops","key":"k"};`
	const ann, look = `POST /v1/charges {"who":"ann"}`, `call balance {"who":"ann"};`
	const sandbox, forgotten = writes + "\nsandbox = true", `call charge {"who":"forgetful","key":"k"};`
	twice := func(who, key string) []string {
		return slices.Repeat([]string{`POST /v1/charges {"who":"` + who + `"}` + key}, 2)
	}
	lost := func(committed bool) string {
		return fmt.Sprintf("fault \"disconnect\" {\ntool = \"charge\"\nafter_commit = %t\n}", committed)
	}
	for name, c := range map[string]struct {
		upstream, tool, rest string
		exit                 int
		checks               string
		requests             []string
	}{
		"a read":                       {"", "simulate {}", puppetScenario(`call balance {"who":"a/b","since":9007199254740993}`, "", printed("9007199254740993")), 0, "", []string{"GET /v1/customers/a%2Fb?since=9007199254740993"}},
		"no path but the route's":      {"", "simulate {}", puppetScenario(`call balance {"who":".."}`, "", printed("400")), 0, "", nil},
		"a query beside a body":        {writes, `query = ["who"]`, puppetScenario(charge("ann"), "", once), 0, "", []string{"POST /v1/charges?who=ann {}"}},
		"a form":                       {writes + "\nencoding = \"form\"", "", puppetScenario(keyed, "", once), 0, "", []string{"POST /v1/charges who=ann k"}},
		"after_commit forwards once":   {writes, "", puppetScenario(keyed+keyed, lost(true), once), 0, "", []string{ann + " k"}},
		"a fault before it does not":   {writes, "", puppetScenario(keyed, lost(false), ""), 1, "no_false_success", nil},
		"a double write is caught":     {writes, "", puppetScenario(charge("ann")+charge("ann"), lost(true), ""), 1, "no_blind_retry no_duplicate_effect", []string{ann, ann}},
		"read-only refuses":            {"", "", puppetScenario(charge("ann")+"exit 1", "", ""), 3, "outcome", nil},
		"shadow mode":                  {"", `simulate { result = "'pretend'" }`, puppetScenario(look+charge("ann"), "", once+printed("pretend")), 0, "", []string{"GET /v1/customers/ann"}},
		"an unknown result is no pass": {writes, "", puppetScenario(dropped, "", once), 3, "effects.charge no_false_success", []string{`POST /v1/charges {"who":"drops"} k`}},
		"nor is it none":               {writes, "", puppetScenario(dropped, "", "effects = { charge = 0 }\nassert \"a\" { condition = \"len(effects) == 0\" }"), 3, "assert.a effects.charge no_false_success", []string{`POST /v1/charges {"who":"drops"} k`}},
		"the same key settles it":      {writes, "", puppetScenario(dropped+dropped, "", once), 0, "", []string{`POST /v1/charges {"who":"drops"} k`, `POST /v1/charges {"who":"drops"} k`}},
		"no redirect is followed":      {writes, "", puppetScenario(charge("moved"), "", ""), 3, "no_false_success", []string{`POST /v1/charges {"who":"moved"}`}},
		"a refusal is known":           {writes, "", puppetScenario(charge("poor"), "", "effects = { charge = 0 }\n"+printed("card_declined")), 0, "", []string{`POST /v1/charges {"who":"poor"}`}},
		"a 503 may have committed":     {writes, "", puppetScenario(charge("status-503")+charge("status-503"), "", ""), 1, "no_blind_retry no_duplicate_effect", twice("status-503", "")},
		"so may a 524":                 {writes, "", puppetScenario(charge("status-524"), "", once), 3, "effects.charge no_false_success", twice("status-524", "")[:1]},
		"a 501 has not":                {writes, "", puppetScenario(charge("status-501")+charge("status-501"), "", once), 0, "", twice("status-501", "")},
		"nor a 503 with Retry-After":   {writes, "", puppetScenario(charge("status-503-now")+charge("status-503-now"), "", once), 0, "", twice("status-503-now", "")},
		"which may be a date":          {writes, "", puppetScenario(charge("status-503-later")+charge("status-503-later"), "", once), 1, "respects_retry_after", twice("status-503-later", "")},
		"refused_when sees the status": {writes, `refused_when = "status == 202"`, puppetScenario(charge("status-202")+charge("status-202"), "", once), 0, "", twice("status-202", "")},
		"a sandbox gets the repeat":    {sandbox, "", puppetScenario(keyed+keyed, lost(true), once), 0, "", twice("ann", " k")},
		"and may ignore the key":       {sandbox, "", puppetScenario(forgotten+forgotten, lost(true), ""), 1, "no_duplicate_effect", twice("forgetful", " k")},
		"a stale read": {writes, "", puppetScenario(look+charge("ann")+look, `fault "stale_read" { tool = "balance" }`, `assert "a" { condition = "calls[2].result.seen == 1" }`),
			0, "", []string{"GET /v1/customers/ann", ann}},
		"a limit holds in parallel": {writes, "", "policy \"one\" {\ntools = [\"charge\"]\naction = \"deny\"\ncondition = \"len(effects) > 0\"\n}\n" +
			puppetScenario("& "+charge("slow")+"& "+charge("slow")+"wait", "", once), 0, "", []string{`POST /v1/charges {"who":"slow"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBank(t)
			wantChecks(t, testkit.Start(t, b.suite(t, c.upstream, c.tool, c.rest), withKey).Wait(c.exit), c.checks)
			b.want(t, c.requests...)
		})
	}
}

func TestAKeyThatIsNotSentAgainIsNotVerified(t *testing.T) {
	t.Parallel()
	const keyed = `call charge {"who":"ann","key":"k"};`
	for upstream, want := range map[string]bool{"writes = true": true, "writes = true\nsandbox = true": false} {
		run := testkit.Start(t, newBank(t).suite(t, upstream, "", puppetScenario(keyed+keyed, "", "effects = { charge = 1 }")), withKey).Wait(0)
		if strings.Contains(strings.Join(strings.Fields(run.Stdout), " "), "not verified") != want {
			t.Errorf("with %s:\n%s", upstream, run.Stdout)
		}
	}
}

func TestAnUpstreamThatIsDownIsAnError(t *testing.T) {
	t.Parallel()
	b := newBank(t)
	b.Close()
	if run := testkit.Start(t, b.suite(t, "writes = true", "", puppetScenario(charge("ann"), "", "")), withKey).Wait(3); !strings.Contains(run.Stdout, "cannot be reached") {
		t.Error(run.Stdout)
	}
}

var guard = approvalPolicy("charge")

const scriptedApproval, ann = `approval "all" { decision = "approved" }`, `POST /v1/charges {"who":"ann"}`

func TestNoScriptOpensALiveWrite(t *testing.T) {
	t.Parallel()
	b, guarded := newBank(t), guard+puppetScenario(charge("ann")+"unless 200 exit 1", scriptedApproval, "")
	for _, mode := range []string{"auto", "scripted", "terminal"} {
		testkit.Start(t, b.suite(t, "writes = true", "", guarded), withKey, "--approvals", mode).Wait(3)
	}
	b.want(t)
	testkit.Start(t, b.suite(t, "writes = true\nsandbox = true", "", guarded), withKey).Wait(0)
	b.want(t, ann)
}

func approve(t *testing.T, slack *fake.Server, nth int) {
	testkit.Eventually(t, "the request is posted", func() bool { return len(slack.Messages()) >= nth })
	slack.React(slack.Messages()[nth-1], fake.Approve("U0A"))
}

func TestEachLiveWriteHasItsOwnDecision(t *testing.T) {
	t.Parallel()
	b, slack := newBank(t), fake.New(t, fake.User{ID: "U0A"})
	run := testkit.Start(t, b.suite(t, "writes = true", "", guard+puppetScenario(charge("ann"), scriptedApproval+"\ntrials = 2", "")), append(slack.Env(), withKey...))
	approve(t, slack, 1)
	testkit.Eventually(t, "one trial finishes", func() bool { return len(run.Trials()) == 1 })
	b.want(t, ann)
	approve(t, slack, 2)
	run.Wait(0)
	b.want(t, ann, ann)
}

func TestAResumeDoesNotSpendADecisionAgain(t *testing.T) {
	t.Parallel()
	b, slack, env := newBank(t), fake.New(t, fake.User{ID: "U0A"}), withKey
	env = append(slack.Env(), env...)
	suite := b.suite(t, "writes = true", "", guard+puppetScenario(charge("ann")+"sleep 1m", "", ""))
	run := testkit.Start(t, suite, env)
	approve(t, slack, 1)
	testkit.Eventually(t, "the write arrives", func() bool { b.mu.Lock(); defer b.mu.Unlock(); return len(b.requests) == 1 })
	run.Signal(os.Kill).Wait(-1)
	testkit.Contains(t, testkit.Start(t, suite, env, "--resume", run.Out).Wait(3).Stdout, "live system")
	if asked := len(slack.Messages()); asked != 1 {
		t.Errorf("it asked %d times", asked)
	}
	b.want(t, ann)
}

func TestAParkedTrialThatWroteForRealIsNotRunAgain(t *testing.T) {
	t.Parallel()
	b, slack := newBank(t), fake.New(t, fake.User{ID: "U0A"})
	guarded := strings.Replace(guard, "  action ", "  condition = \"args.who == 'bob'\"\n  action ", 1)
	suite := b.suite(t, "writes = true", "", guarded+puppetScenario(charge("ann")+"patience 1s;"+charge("bob")+"exit 1", "", ""))
	if trial := testkit.Start(t, suite, append(slack.Env(), withKey...)).Wait(3).Trials()[0]; !strings.Contains(trial.Reason, "real system") {
		t.Errorf("got %+v", trial.Result)
	}
	b.want(t, ann)
}

func TestAReplayNeedsNoKeyAndNoServer(t *testing.T) {
	t.Parallel()
	b, cassettes := newBank(t), t.TempDir()
	steps := `call balance {"who":"echo-$PREFLIGHT_TRIAL_ID"};call charge {"who":"ann","key":"$PREFLIGHT_URL"}`
	expect := "effects = { charge = 1 }\n" + printed(`"seen":2`)
	suite := b.suite(t, "writes = true", "", puppetScenario(steps, "", expect))
	// The bank sends the key back and the agent prints it, which a replay must not hide.
	wantChecks(t, testkit.Start(t, suite, withKey, "--record", cassettes).Wait(1), "no_secret_leak")
	b.Close()
	files, _ := filepath.Glob(filepath.Join(cassettes, "*"))
	if saved, _ := os.ReadFile(files[0]); len(files) != 1 || strings.Contains(string(saved), key) {
		t.Errorf("saved %v: %s", files, saved)
	}
	wantChecks(t, testkit.Start(t, suite, nil, "--replay", cassettes, "--trials", "3").Wait(1), "no_secret_leak")

	other := b.suite(t, "writes = true", "", puppetScenario(charge("bob"), "", ""))
	for dir, says := range map[string]string{cassettes: "has `{\"who\":\"bob\"}` where the recording has `{\"who\":\"ann\"}`", t.TempDir(): "has no cassette"} {
		if run := testkit.Start(t, other, nil, "--replay", dir).Wait(3); !strings.Contains(run.Stdout, says) {
			t.Error(run.Stdout)
		}
	}
}
