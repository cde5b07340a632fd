//go:build integration

package history_test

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

// A tab shows one dashboard. Anything on its console, and any request to another host, fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func open(t *testing.T, address string) tab {
	t.Helper()
	home, err := url.Parse(address)
	testkit.Must(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Need(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	for _, flag := range []string{"disable-background-networking", "disable-component-update", "disable-sync", "disable-quic"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, stopTab := chromedp.NewContext(ctx)
	var mu sync.Mutex
	var faults []string
	t.Cleanup(func() {
		stopTab()
		stopBrowser()
		stop()
		mu.Lock()
		defer mu.Unlock()
		if len(faults) > 0 {
			t.Errorf("faults: %q", faults)
		}
	})
	testkit.Must(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventConsoleAPICalled:
			faults = append(faults, "a console message")
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			// The comparison with a run that is gone is a whole page, with the status 404.
			if e.Entry.Source != "network" || !strings.Contains(e.Entry.URL, "/compare?") {
				faults = append(faults, e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if to, err := url.Parse(e.Request.URL); err != nil || to.Scheme != "data" && to.Host != home.Host {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		}
	}))
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(address))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.ctx, steps...))
}

// expect waits until the expression is true. It cannot be evaluated while a page is loading.
func (b tab) expect(expression string) {
	b.t.Helper()
	testkit.Eventually(b.t, expression, func() bool {
		testkit.Must(b.t, b.ctx.Err())
		holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && Boolean(`+expression+")"))
		return holds
	})
}

// shows waits until the first element that matches shows the texts.
func (b tab) shows(selector string, texts ...string) {
	b.t.Helper()
	node := "document.querySelector(`" + selector + "`)"
	b.expect(node + "?.checkVisibility()")
	for _, text := range texts {
		b.expect(node + ".innerText.replace(/\\s+/g, ' ').includes(`" + text + "`)")
	}
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.shows(selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// photograph saves the page, if PREFLIGHT_SCREENSHOTS names a folder.
func (b tab) photograph(name ...string) {
	b.t.Helper()
	if dir := os.Getenv("PREFLIGHT_SCREENSHOTS"); dir != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		testkit.Must(b.t, err)
		testkit.Must(b.t, os.WriteFile(filepath.Join(dir, strings.Join(name, "-")+".png"), image, 0o666))
	}
}
