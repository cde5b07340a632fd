package gateway

import (
	"testing"

	"github.com/preflight/preflight/spec"
)

func TestOneServersListSaysNothingOfAnAgentsOwnFunctions(t *testing.T) {
	g := &Gateway{listed: listings{names: map[string]bool{}}}
	g.NoteListed([]*spec.Tool{{Name: "look"}})
	for _, c := range []struct {
		tool    string
		offered []string
		want    bool
	}{
		{"look", []string{"look", "wipe"}, true},
		{"wipe", []string{"look", "wipe"}, false},
		{"wipe", nil, false},
		{"wipe", []string{"look"}, true}, // the agent does not have it at all
	} {
		if got := g.Listed(c.tool, c.offered); got != c.want {
			t.Errorf("%s, with %v offered: listed is %v", c.tool, c.offered, got)
		}
	}
}
