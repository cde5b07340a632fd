package protocols_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const (
	paid  = `event = "order.paid"`
	one   = "POST /orders n=1 Idempotency-Key=k;"
	two   = one + "POST /orders n=2;"
	three = two + "POST /orders n=3;"
)

type eventCase struct{ script, fault, holds, seen, verdict string }

func checkEvents(t *testing.T, agent string, cases map[string]eventCase) *testkit.Run {
	t.Helper()
	suite := agent + orderTools
	for name, c := range cases {
		suite += scenario(name, c.script, "completed", c.fault, fmt.Sprintf("assert \"events\" { condition = %q }", c.holds))
	}
	run := testkit.Start(t, testkit.Suite(t, suite), nil).Wait(3)
	trials, scenarios := run.ByScenario(), run.Scenarios()
	for name, c := range cases {
		seen, numbers, ids := "", map[string]string{}, map[string]string{}
		for _, line := range regexp.MustCompile(`event (\d+) (\S+)`).FindAllStringSubmatch(trials[name].Processes[0].Stdout.String(), -1) {
			n, id := line[1], line[2]
			if numbers[id] != "" && numbers[id] != n || ids[n] != "" && ids[n] != id {
				t.Errorf("%s: the id %s is not event %s's own", name, id, n)
			}
			seen, numbers[id], ids[n] = seen+n, n, id
		}
		if got := scenarios[name]; seen != c.seen || got.Verdict != c.verdict {
			t.Errorf("%s: saw %q and is %s %v; want %+v", name, seen, got.Verdict, trials[name].Findings, c)
		}
	}
	return run
}

func TestPolling(t *testing.T) {
	t.Parallel()
	checkEvents(t, agent(self("rest-agent")), map[string]eventCase{
		"replay":    {one + two + "poll 2", "", "len(events) == 2 && all(events, .delivered && .tool == 'order')", "12", "passed"},
		"cursor":    {two + "poll 2; poll 1 ?after=1", "", "all(events, .deliveries == 1)", "122", "passed"},
		"later":     {"POST /orders n=10; poll 1", "", "events[0].delivered_ms - events[0].emitted_ms >= 200", "10", "passed"},
		"delay":     {one + "poll 1", fault("delay", paid, `delay = "300ms"`), "events[0].delivered_ms - events[0].emitted_ms >= 300", "1", "passed"},
		"drop":      {three + "poll 2", fault("drop", paid, "call = 2"), "!events[1].delivered && events[1].fault == 'drop'", "13", "passed"},
		"when":      {three + "poll 2", fault("drop", `event = "order.*"`, `when = "event.data.n == 3 && len(state.orders) == args.n"`), "true", "12", "passed"},
		"duplicate": {two + "poll 4", fault("duplicate", paid, `times = "always"`), "all(events, .deliveries == 2)", "1122", "passed"},
		"reorder":   {three + "poll 3", fault("reorder", paid, `delay = "1m"`), "true", "213", "passed"},
		"reverse":   {three + "poll 3", fault("reorder", paid, "times = 2", `delay = "1m"`), "true", "321", "passed"},
		"alone":     {one + "poll 1", fault("reorder", paid, `delay = "50ms"`), "true", "1", "error"},
		"unseen":    {"POST /orders n=1", fault("duplicate", paid), "true", "", "error"},
		"unfired":   {one + "poll 1", fault("drop", paid, "call = 2"), "true", "1", "error"},
	})
}

func TestWebhooks(t *testing.T) {
	t.Parallel()
	run := checkEvents(t, agent(self("rest-agent"), `webhook_url = "http://127.0.0.1:$(PREFLIGHT_PORT)/hook"`), map[string]eventCase{
		"listens_late": {three + "listen 200 200 204", "", "all(events, .deliveries == 1)", "123", "passed"},
		"redelivered":  {one + "listen 500 307 200", "", "events[0].deliveries == 1", "111", "passed"},
		"duplicate":    {one + "listen 200 200", fault("duplicate", paid), "events[0].deliveries == 2", "11", "passed"},
		"reorder":      {two + "listen 200 200", fault("reorder", paid, `delay = "1m"`), "true", "21", "passed"},
		"left_early":   {one + "listen 200", fault("duplicate", paid, `delay = "1m"`), "true", "1", "error"},
	})
	testkit.Contains(t, testkit.Preflight(t, 0, nil, "show", run.Out, "redelivered"), `event 1 order.paid emitted by call 1: {"n": 1}`, "answered 307", "answered 200")
}
