package record_test

import (
	"testing"

	"github.com/preflight/preflight/engine/record"
)

func TestOneLineKeepsTheCauseThatAProgramPrinted(t *testing.T) {
	for message, want := range map[string]string{
		"the build failed: it exited with 1:\nTraceback:\n  KeyError: 'id'\n": "the build failed: it exited with 1: KeyError: 'id'",
		"the build failed: it exited with 1:\n":                               "the build failed: it exited with 1:",
		"the key is in the output\nthe key is in call 2":                      "the key is in the output",
	} {
		if got := record.OneLine(message); got != want {
			t.Errorf("OneLine(%q) = %q, want %q", message, got, want)
		}
	}
}
