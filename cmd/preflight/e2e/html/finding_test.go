//go:build integration

package html_test

import (
	"net/url"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const staleAndSkipped = `
tool "vacancies" {
  effect = "read"
  simulate { result = "10 - len(state.bookings)" }
}

scenario "behind" {
  category = "plan_invalidation"
  input    = "call book {\"guest\":\"g-1\",\"nights\":2}\ncall vacancies {}"
  fault "stale_read" { tool = "vacancies" }
  expect { outcome = "completed" }
}

scenario "night_shift" {
  category = "handoff"
  skip     = "there is no second agent"
  expect { outcome = "completed" }
}
`

func TestIntegrationSearchFiltersAndLinks(t *testing.T) {
	b := open(t, testkit.Start(t, testkit.Suite(t, hotel+scenarios+staleAndSkipped), nil).Wait(1))
	b.shows(".categories", "andoff not tested night_shift skipped")

	for words, want := range map[string]string{
		"plan invalidation": "behind", "happy_path": "books", "VACANCIES": "behind", "committed 0 times": "too_long", "no such words": "",
	} {
		b.eval(`(input => { input.value = ` + strconv.Quote(words) + `; input.dispatchEvent(new Event("input")) })(document.getElementById("search"))`)
		if got := b.eval(`[...document.querySelectorAll(".scenarios a")].map(a => a.textContent)`); got != want {
			t.Errorf("a search for %q finds %q, want %q", words, got, want)
		}
	}

	// Filters outlast a reload, of the summary or of a trial.
	b.do(chromedp.Navigate(b.url), chromedp.SendKeys(chromedp.CSS("#search"), "book"),
		chromedp.SendKeys(chromedp.CSS("#by-verdict"), "pa"), chromedp.SendKeys(chromedp.CSS("#by-category"), "pl"), chromedp.Reload())
	const kept = `["search", "by-verdict", "by-category"].map(id => document.getElementById(id).value) == "book,passed,plan_invalidation"`
	b.expect(kept)
	b.shows("#matches", "1 of 5 scenarios")
	b.click(".scenarios a")
	b.shows("#call-0-2", "differs from the truth", "Told 200 10", "the true answer was 200 9")
	b.expect(`document.querySelector("#call-0-2 .misled") && !document.querySelector("#call-0-1 .misled")`)
	b.do(chromedp.Reload())
	b.click("#trial .back")
	b.shows("#matches", "1 of 5 scenarios")
	b.expect(kept)

	b.do(chromedp.Navigate(b.url + "?verdict=blocked"))
	b.shows("#matches", "5 of 5 scenarios")

	for _, link := range [][2]string{
		{"4/books", "books has 3 trials in this run, and no trial 4"},
		{"1/night_shift", "night_shift has 0 trials"},
		{"1/" + url.PathEscape("<b>gone</b>"), "no scenario <b>gone</b>"},
		{"1/%E0", "names no scenario"},
	} {
		b.eval(`new Promise(done => { addEventListener("hashchange", done); location.hash = "#trial/` + link[0] + `" })`)
		b.shows("#trial", "No such trial", link[1])
	}
	b.do(chromedp.Reload())
	b.click("#trial .back")
	b.shows("header.verdict", "Failed")
}

func TestIntegrationFaultMapFitsAPhone(t *testing.T) {
	suite := testkit.Suite(t, hotel+`
scenario "books" {
  category = "happy_path"
  input    = join("\n", [for guest in ["a", "b"] : "call book ${jsonencode({ guest = guest, nights = 2 })}"])
  expect { outcome = "completed" }
}`)
	out := t.TempDir()
	testkit.Preflight(t, 1, nil, "explore", suite, "--out", out)
	b := open(t, &testkit.Run{Out: out})
	b.shows(".fault-map thead", "book")
	b.do(chromedp.EmulateViewport(390, 800))
	b.expect(fitsTheScreen)
	const badges = `[...document.querySelectorAll(".fault-map .badge")]`
	b.expect(badges + `.length > 4 && ` + badges + `.every(badge => badge.checkVisibility() && badge.getBoundingClientRect().right <= 390 &&
		getComputedStyle(badge.parentNode, "::before").content.includes("book"))`)
	b.click(".fault-map a.failed")
	b.shows("#trial h1", "failed")
}
