//go:build integration

package html_test

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// A tab shows one run's report. Anything on its console, and any request but for the report, fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

func open(t *testing.T, run *testkit.Run) tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Need(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	for _, flag := range []string{"disable-background-networking", "disable-component-update", "disable-sync", "disable-quic"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, stopTab := chromedp.NewContext(ctx)
	b := tab{t, ctx, (&url.URL{Scheme: "file", Path: filepath.Join(run.Out, "report.html")}).String()}

	var mu sync.Mutex
	var faults []string
	loaded := false
	t.Cleanup(func() {
		stopTab()
		stopBrowser()
		stop()
		mu.Lock()
		defer mu.Unlock()
		if len(faults) > 0 || !loaded {
			t.Errorf("the request for the report was seen: %v; faults: %q", loaded, faults)
		}
	})
	b.must(chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventConsoleAPICalled:
			faults = append(faults, "a console message")
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			faults = append(faults, e.Entry.Text)
		case *network.EventRequestWillBeSent:
			if page, _, _ := strings.Cut(e.Request.URL, "?"); page == b.url {
				loaded = true
			} else if !strings.HasPrefix(e.Request.URL, "data:") {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		}
	}))
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(b.url))
	return b
}

func (b tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

func (b tab) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")", chromedp.EvalAwaitPromise))
	b.must(err)
	return value
}

// expect waits until the expression is true.
func (b tab) expect(expression string) {
	b.t.Helper()
	testkit.Eventually(b.t, expression, func() bool { return b.eval("Boolean("+expression+")") == "true" })
}

// shows checks the text that a reader sees in the first element that matches.
func (b tab) shows(selector string, texts ...string) {
	b.t.Helper()
	node := "document.querySelector(`" + selector + "`)"
	b.expect(node + "?.checkVisibility()")
	seen := b.eval(node + ".innerText")
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(seen), " "), text) {
			b.t.Errorf("%s does not show %q:\n%s", selector, text, seen)
		}
	}
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.shows(selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}
