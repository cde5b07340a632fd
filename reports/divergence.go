package reports

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

// A Branch is the trials of a replay that left the recorded trial's path at the same place, in the same way.
type Branch struct {
	// Call, from 1, is the first that differs. It is 0 for trials that made all the same calls.
	Call          int
	Recorded, Now string
	Trials        int
	First         int // the lowest index among them
	// Ends counts the trials by verdict and decision.
	Ends map[string]int
}

// Diverge groups the folder's trials by where they first differ from the recorded one, earliest first.
// Keys names each tool's idempotency key, which a good agent makes anew.
func Diverge(recorded *record.Trial, folder *record.Folder, keys map[string]string) ([]Branch, error) {
	type fork struct {
		call int
		now  string
	}
	then, branches := steps(recorded, keys), map[fork]*Branch{}
	for t, err := range folder.Trials() {
		if err != nil {
			return nil, err
		}
		now, b := steps(t, keys), Branch{First: t.Index, Ends: map[string]int{}}
		for i := range min(len(then), len(now)) {
			if then[i] != now[i] {
				b.Call, b.Recorded, b.Now = i+1, then[i], now[i]
				break
			}
		}
		at := fork{b.Call, b.Now}
		if branches[at] == nil {
			branches[at] = &b
		}
		branch := branches[at]
		branch.Trials, branch.First = branch.Trials+1, min(branch.First, t.Index)
		branch.Ends[fmt.Sprintf("%s, %s", t.Verdict, cmp.Or(t.Decision, t.Outcome, "no outcome"))]++
	}
	var all []Branch
	for branch := range maps.Values(branches) {
		all = append(all, *branch)
	}
	slices.SortFunc(all, func(a, b Branch) int { return cmp.Or(a.Call-b.Call, b.Trials-a.Trials, a.First-b.First) })
	return all, nil
}

// steps ends with the end itself, so that stopping early is a difference too.
func steps(t *record.Trial, keys map[string]string) (all []string) {
	for _, c := range t.Calls {
		if !c.Withdrawn {
			args := maps.Clone(c.Args)
			delete(args, keys[c.Tool])
			text, _ := json.Marshal(args)
			all = append(all, strings.ReplaceAll(c.Tool+" "+string(text), t.ID, "$(PREFLIGHT_TRIAL_ID)"))
		}
	}
	return append(all, "no further call")
}
