package approvals

import (
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/preflight/preflight/spec/condition"
)

// A console is a terminal approver with someone at it.
type console struct {
	*Broker
	keys *io.PipeWriter

	mu     sync.Mutex
	screen strings.Builder
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.Write(p)
}

func (c *console) shown() string {
	time.Sleep(time.Second)
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.String()
}

func (c *console) press(keys string) {
	time.Sleep(time.Second)
	_, _ = io.WriteString(c.keys, keys)
	synctest.Wait()
}

func atConsole(t *testing.T, test func(*testing.T, *console)) {
	synctest.Test(t, func(t *testing.T) {
		in, keys := io.Pipe()
		c := &console{keys: keys}
		c.Broker = NewBroker(NewTerminal(in, c, func() func() {
			_, _ = io.WriteString(c, "[paused]")
			return func() { _, _ = io.WriteString(c, "[resumed]") }
		}), TrustScripts)
		defer keys.Close()
		defer c.Close()
		test(t, c)
	})
}

func TestTerminalAnswers(t *testing.T) {
	for _, c := range []struct {
		keys   string
		want   Result
		reason string
	}{
		{"y\n", Approved, ""},
		{" YES\r\n", Approved, ""},
		{"n\n", Rejected, ""},
		{"no too much\n", Rejected, "too much"},
		{"\nyep\ny but only half\nn\n", Rejected, ""},
		{"", Unavailable, "input ended"},
		{"y", Unavailable, "input ended"},
	} {
		atConsole(t, func(t *testing.T, at *console) {
			ticket := at.Ask(request("1", 1))
			at.press(c.keys)
			at.keys.Close()
			wantResult(t, ticket, c.want, c.reason)
		})
	}
}

func TestTerminalShowsTheCallAsText(t *testing.T) {
	atConsole(t, func(t *testing.T, c *console) {
		r := request("1", 1)
		r.Scenario, r.Agent, r.Policy.Description = "big[n=1]", "support", "Over 1000."
		r.Args = map[string]any{"amount": 4800.0, "note": "\x1b[2J\u009b\u202eé\U000e0041\x7f", "a\nb: 1": strings.Repeat("z", 9000)}
		r.Values = []condition.Value{{Expr: "args.note", Value: "\"\u2066\""}}
		r.Recent = []string{"get\r\x1b[A"}
		c.Ask(r)
		screen := c.shown()
		for _, want := range []string{
			"big[n=1]", "support", "refund (simulated)", "large", "Over 1000.", "amount: 4800", `args.note is "\u2066"`,
			`note: "\u001b[2J\u009b\u202eé\udb40\udc41\u007f"`, `"a\nb: 1": "` + strings.Repeat("z", 9000),
		} {
			if !strings.Contains(screen, want) {
				t.Errorf("%.60q is not shown", want)
			}
		}
		if strings.ContainsAny(screen, "\x1b\r\x7f\u009b\u202e\u2066") {
			t.Errorf("control characters reached the screen: %q", screen)
		}
	})
}

func TestTerminalAsksOneAtATime(t *testing.T) {
	atConsole(t, func(t *testing.T, c *console) {
		first := c.Ask(request("1", 1))
		synctest.Wait()
		second := c.Ask(request("2", 1))
		if screen := c.shown(); strings.Count(screen, "Approval needed") != 1 || strings.Contains(screen, "[resumed]") {
			t.Errorf("screen: %s", screen)
		}
		c.press("y\n")
		c.press("n\n")
		wantResult(t, first, Approved, "")
		wantResult(t, second, Rejected, "")
		if screen := c.shown(); strings.Count(screen, "[paused]") != 2 || strings.Count(screen, "[resumed]") != 2 {
			t.Errorf("screen: %s", screen)
		}
	})
}

func TestTerminalCannotMakeAQuorum(t *testing.T) {
	atConsole(t, func(t *testing.T, c *console) {
		wantResult(t, c.Ask(request("1", 2)), Unavailable, "quorum of 2")
	})
}

func TestLateAnswerDoesNotApproveTheNextRequest(t *testing.T) {
	for _, keys := range [][2]string{{"y\ny\n", ""}, {"y", "\n"}, {"", "y\n"}} {
		atConsole(t, func(t *testing.T, c *console) {
			wantResult(t, c.Ask(request("1", 1)), Expired, "")
			c.press(keys[0])
			next := c.Ask(request("2", 1))
			c.press(keys[1])
			if d := next.Decision(); d.Result != Pending {
				t.Fatalf("%q decided the next request: %+v", keys, d)
			}
			c.press("\n")
			c.press("y\n")
			wantResult(t, next, Approved, "")
		})
	}
}
