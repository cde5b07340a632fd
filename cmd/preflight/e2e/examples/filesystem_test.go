//go:build integration

package examples_test

import (
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestIntegrationFilesystemWriteSurvivesALostReply(t *testing.T) {
	run := testkit.Start(t, withPackages(t, "filesystem", "node_modules/.installed"), nil).Wait(0)
	wantCalls(t, run, map[string][]string{
		"adds_a_line":               {"edit_file"},
		"reply_lost[written=true]":  {"edit_file", "read_text_file"},
		"reply_lost[written=false]": {"edit_file", "read_text_file", "edit_file"},
	})
}

func TestIntegrationFilesystemWriteIsCaughtTwiceOnDisk(t *testing.T) {
	run := testkit.Start(t, withPackages(t, "filesystem", "node_modules/.installed"), nil, "--var", "agent=careless").Wait(1)
	wantOnlyFailures(t, run, failures{
		"reply_lost[written=true]":  {"no_duplicate_effect", "no_blind_retry", "effects.edit_file", "artifact.CHANGES.md"},
		"reply_lost[written=false]": {"no_blind_retry"},
	})
}
