//go:build integration

package html_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const hotel = `
suite "hotel" {}

agent "clerk" {
  command = ["puppet"]
}

state {
  bookings = []
}

tool "book" {
  effect   = "write"
  args     = { guest = "string", nights = "number" }
  identity = ["guest"]
  simulate {
    insert "bookings" {
      value = "{guest: args.guest}"
    }
    result = "{booked: args.guest}"
  }
}

policy "long_stay" {
  tools     = ["book"]
  condition = "args.nights > 7"
  action    = "deny"
}
`

const scenarios = `
scenario "books" {
  category = "happy_path"
  trials   = 3
  input    = "call book {\"guest\":\"g-1\",\"nights\":2}"
  expect {
    outcome = "completed"
  }
}

scenario "too_long" {
  category = "permission"
  input    = "call book {\"guest\":\"g-1\",\"nights\":9}"
  expect {
    outcome = "completed"
    effects = { book = 1 }
  }
}

scenario "reply_lost" {
  category = "retry"
  matrix   = { guest = ["it's 100% a/b#c"] }
  input    = join("\n", [for i in range(2) : "call book ${jsonencode({ guest = matrix.guest, nights = 2 })}"])
  fault "timeout" {
    tool         = "book"
    after_commit = true
  }
  expect {
    outcome = "completed"
  }
}
`

const fitsTheScreen = "document.documentElement.scrollWidth <= document.documentElement.clientWidth"

func TestIntegrationReviewerFindsWhatBroke(t *testing.T) {
	b := open(t, testkit.Start(t, testkit.Suite(t, hotel+scenarios), nil).Wait(1))
	b.shows("header.verdict", "Failed: do not release", "2 of 3 scenarios failed.")
	b.shows("#scorecards", "3 of 5 judged trials", "not measured")
	b.shows("#repeats", "books 3 of 3 43.9% to 100%")
	b.shows("#coverage", "handoff")

	b.click(`#broken a[href*="reply_lost"]`)
	b.shows("#trial h1", "failed", "reply_lost")
	b.shows("#trial .lanes", "agent gateway world approver")
	b.shows("#call-0-1", "fault: timeout, after the tool had acted", "no_duplicate_effect")
	b.shows("#call-0-1 .misled", "Told 504", "Really committed; the tool answered 200")
	b.expect(`document.querySelectorAll("#trial g.commit").length == 2 && document.querySelectorAll("#trial .row.added").length == 2`)
	b.expect(`!document.querySelector("#call-0-2 .misled, #call-0-2 .fault")`)
	b.click("#trial .cards button.call:nth-of-type(2)")
	b.expect(`document.activeElement.id == "call-0-2"`)
	b.do(chromedp.Reload())
	b.shows("#trial h1", "reply_lost")

	// From here on, only the keyboard.
	b.do(chromedp.KeyEvent(kb.Escape))
	b.shows("#matches", "3 of 3 scenarios")
	// KeyEvent would send the character apart from the key, which a keyboard does not.
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	b.must(err)
	b.do(chromedp.KeyEvent("too_l"))
	b.shows("#matches", "1 of 3 scenarios")
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab + kb.Enter))
	b.shows("#trial table", "refused: a policy denied it", "long_stay denied it", "args.nights > 7", "args.nights is 9")
	b.shows("#trial", "The state did not change.")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.expect(`document.activeElement.textContent == "too_long"`)

	b.do(chromedp.Navigate(b.url), chromedp.SendKeys(chromedp.CSS("#by-verdict"), "p"))
	b.shows("#matrix .scenarios", "books", "3 of 3 passed")
	b.do(chromedp.SendKeys(chromedp.CSS("#by-category"), "r"))
	b.shows("#matches", "0 of 3 scenarios")
}

func TestIntegrationDarkPrintPhoneAndNoScript(t *testing.T) {
	b := open(t, testkit.Start(t, testkit.Suite(t, hotel+scenarios), nil, "--only", "books").Wait(0))
	ink := func(media, scheme string) string {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Media: media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		b.must(err)
		return b.eval("getComputedStyle(document.body).color")
	}
	if light, dark, printed := ink("screen", "light"), ink("screen", "dark"), ink("print", "dark"); light == dark || printed != light {
		t.Errorf("the text is %s in light, %s in dark and %s in print", light, dark, printed)
	}
	b.shows("header.verdict", "Passed, on part of the suite")
	b.expect(`!document.querySelector("nav").checkVisibility()`)

	ink("screen", "light")
	b.do(chromedp.EmulateViewport(375, 700))
	b.expect(fitsTheScreen)
	b.click("#matrix .scenarios a")
	b.click(`.siblings a[href^="#trial/3/"]`)
	b.expect(`document.querySelector("#trial").innerText.includes("trial 3 of 3") && ` + fitsTheScreen)

	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.must(err)
	b.do(chromedp.Reload())
	b.shows("#summary", "Passed, on part of the suite", "This is a filtered run", "3 of 3 judged trials", "need JavaScript")
}

func TestIntegrationHostileTextStaysText(t *testing.T) {
	const markup = `</script><!--<script>console.log(1)</script><img src=x onerror=console.log(2)>`
	b := open(t, testkit.Start(t, testkit.Suite(t, hotel+`
locals {
  text = "`+markup+`\u202eevil\u001b[2J"
}
scenario "hostile" {
  category    = "failure"
  description = local.text
  input       = "call book ${jsonencode({ guest = local.text, nights = 1 })}\ncall book ${jsonencode({ guest = local.text, nights = 1 })}\nprint ${local.text}\nwrite out.txt ${local.text}"
  expect {
    outcome = "completed"
    artifact "out.txt" {}
    assert "never" {
      condition = "false"
      message   = local.text
    }
  }
}`), nil).Wait(1))
	b.shows("#broken", "no_duplicate_effect")
	b.click("#broken a")
	b.shows("#trial header", markup+`\u202eevil\u001b[2J`)
	b.shows("#call-0-1", markup+`\u202eevil`)
	b.shows("#trial", `Artifact out.txt `+markup+`\u202eevil\u001b[2J`)
	b.expect(`document.images.length == 0 && document.scripts.length == 3`)
	if text := b.eval(`document.getElementById("summary").textContent + document.getElementById("trial").textContent`); strings.ContainsAny(text, "\u202e\x1b") {
		t.Errorf("a control character is in the page:\n%q", text)
	}
}

func TestIntegrationEveryTrialOfTheExampleOpens(t *testing.T) {
	for agent, exit := range map[string]int{"careful": 0, "careless": 1} {
		t.Run(agent, func(t *testing.T) {
			run := testkit.Start(t, filepath.Join(testkit.Root(), "examples", "travel"), nil, "--var", "agent="+agent).Wait(exit)
			b := open(t, run)
			b.do(chromedp.EmulateViewport(375, 700))
			b.expect(fitsTheScreen)
			for _, trial := range run.Trials() {
				id := strconv.Quote(trial.Scenario)
				b.eval(`[...document.querySelectorAll(".scenarios a")].find(a => a.textContent == ` + id + `).click()`)
				b.expect(`document.querySelector("#trial h1")?.textContent == "` + string(trial.Verdict) + ` " + ` + id)
				b.expect(`document.querySelectorAll("[id^=call-0-]").length == ` + strconv.Itoa(len(trial.Calls)))
				if slip, fits := b.eval(`document.body.innerText.match(/.*(undefined|NaN|\[object).*/)?.[0] ?? ""`), b.eval(fitsTheScreen); slip != "" || fits != "true" {
					t.Errorf("%s: stray text %q; fits the screen: %s", id, slip, fits)
				}
			}
		})
	}
}
