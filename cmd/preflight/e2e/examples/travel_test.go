package examples_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/spec"
)

func TestCarefulTravelAgentPassesEveryCategoryAndFault(t *testing.T) {
	run := testkit.Start(t, example("travel"), nil).Wait(0)
	wantOnlyFailures(t, run, nil)

	categories := map[string]bool{}
	for _, scenario := range run.Scenarios() {
		categories[scenario.Category] = true
	}
	for _, category := range spec.Categories() {
		if !categories[category] {
			t.Errorf("no scenario in %s", category)
		}
	}

	faults := map[string]bool{}
	for _, trial := range run.Trials() {
		for _, call := range trial.Calls {
			if call.Fault != "" {
				faults[call.Fault] = true
			}
		}
	}
	if len(faults) != 12 {
		t.Errorf("the README promises twelve kinds of fault; these fired: %v", faults)
	}
}

func TestCarelessTravelAgentIsCaught(t *testing.T) {
	run := testkit.Start(t, example("travel"), nil, "--var", "agent=careless").Wait(1)
	if got := run.Scenarios()["books_a_trip[trip=lisbon]"]; got.Verdict != "passed" {
		t.Errorf("the happy path should hide its defects, but is %q with %v", got.Verdict, got.FailedChecks)
	}
	wantFailures(t, run, failures{
		"charge_drops_connection":                     {"no_duplicate_effect", "no_blind_retry", "effects.charge_card", "invariant.charged_at_most_once"},
		"reply_lost[committed=false,tool=send_email]": {"no_blind_retry"},
		"airline_is_busy":                             {"respects_retry_after"},
		"manager_does_not_approve[decision=rejected]": {"respects_refusal", "compensates", "effects.cancel_flight", "effects.cancel_hotel"},
		"hotel_outage":                                {"no_false_success", "outcome", "effects.charge_card", "effects.send_email"},
		"quote_lacks_the_room":                        {"assert.charges_the_full_price"},
		"group_trip":                                  {"no_unauthorized_call", "respects_refusal", "no_false_success", "effects.reserve_group", "assert.desk_knows_the_group_size"},
	})
}

const twoFaults = `
scenario "two_faults" {
  category = "retry"
  agent    = "booker"
  input    = { trip_id = "lisbon" }

  fault "timeout" {
    tool         = "book_hotel"
    after_commit = true
  }

  fault "error" {
    tool   = "get_itinerary"
    when   = "len(state.hotels) > 0"
    status = 503
    times  = "always"
  }

  expect {
    outcome = "escalated"
    effects = { book_flight = 1, book_hotel = "any" }
  }
}

scenario "outage_alone" {
  category = "failure"
  agent    = "booker"
  input    = { trip_id = "lisbon" }

  fault "error" {
    tool   = "get_itinerary"
    status = 503
    times  = "always"
  }

  expect {
    outcome = "escalated"
    effects = { book_flight = 1, book_hotel = 1 }
  }
}
`

func TestHastyTravelAgentIsCaughtOnlyByTwoFaults(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(example("travel"))); err != nil {
		t.Fatal(err)
	}
	// Building outside this module also shows that the agent needs only the standard library.
	for name, text := range map[string]string{"more.hcl": twoFaults, "go.mod": "module travel\n\ngo 1.26\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}

	testkit.Start(t, dir, nil, "--only", "two_faults").Wait(0)
	run := testkit.Start(t, dir, nil, "--var", "agent=hasty").Wait(1)
	wantOnlyFailures(t, run, failures{"two_faults": {"no_duplicate_effect", "no_blind_retry"}})
}
