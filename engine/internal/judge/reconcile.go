package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// lookups are the calls to the tools that a write is reconciled with.
type lookups struct {
	*valueIndex
	// lastUseful is tried first, because one listing may settle many writes.
	lastUseful *record.Call
}

func (t *trial) findLookups(write *spec.Tool) *lookups {
	var reads []*record.Call
	if len(write.ReconcileWith) > 0 {
		reads = t.where(func(c *record.Call) bool { return c.OK() && slices.Contains(write.ReconcileWith, c.Tool) })
	}
	return &lookups{valueIndex: indexValues(reads, func(c *record.Call) valueSet { return valuesIn(c.Args) })}
}

// lookedBetween reports whether a read between two calls could show that the write had happened.
func (t *trial) lookedBetween(first, then, write *record.Call) bool {
	reads := t.lookups(t.tool(write))
	useful := func(read *record.Call) bool {
		return read.Follows(first) && then.Follows(read) && t.reconciles(read, write)
	}
	if reads.lastUseful != nil && useful(reads.lastUseful) {
		return true
	}
	for _, list := range reads.likeliestFirst(valuesIn(naming(t.tool(write), write.Args))) {
		list = before(after(list, first), then)
		if i := slices.IndexFunc(list, useful); i >= 0 {
			if len(list) > 1 {
				reads.lastUseful = list[i]
			}
			return true
		}
	}
	return false
}

// reconciles reports whether one of a write's lookups could show that it had happened. One about another record cannot.
func (t *trial) reconciles(read, write *record.Call) bool {
	tool := t.tool(write)
	if !agree(write.Args, read.Args, tool.Identifies) {
		return false
	}
	asked := valuesIn(read.Args)
	for name, value := range naming(tool, write.Args) {
		written := valuesIn(value)
		if asked.meets(written) {
			continue
		}
		for readName, other := range read.Args {
			if t.sameKind(name, written, readName, valuesIn(other)) && !t.shown(read).meets(written) {
				return false
			}
		}
	}
	return true
}

// sameKind reports whether two arguments name records of one kind, as order_id = "o-1" and id = "o-2" do.
func (t *trial) sameKind(aName string, a valueSet, bName string, b valueSet) bool {
	// A bare number may as well be a limit or a page, so its argument must be an id.
	bothIDs := isID(aName) && isID(bName)
	for x := range a {
		for y := range b {
			bare := shape(x) == "0"
			alike := shape(x) == shape(y) && (!bare || bothIDs && (aName == "id" || bName == "id"))
			if alike || (!bare || isID(bName)) && slices.ContainsFunc(t.columns(), func(c valueSet) bool { return c[x] && c[y] }) {
				return true
			}
		}
	}
	return false
}

var varyingPart = regexp.MustCompile(`[[:alnum:]]*\d[[:alnum:]]*`)

// shape is the same for ids of one series, and for all email addresses.
func shape(value string) string {
	if strings.Contains(value, "@") {
		return "@"
	}
	return varyingPart.ReplaceAllString(value, "0")
}

// findColumns returns the values of each column in the state, at the trial's start and end.
func (t *trial) findColumns() (columns []valueSet) {
	for table, rows := range t.finalState() {
		places := map[string]valueSet{}
		for _, row := range slices.Concat(t.scenario.State[table], rows) {
			for name, value := range row.(map[string]any) {
				if text, ok := spec.Normalize(value).(string); ok {
					if places[name] == nil {
						places[name] = valueSet{}
						columns = append(columns, places[name])
					}
					places[name][text] = true
				}
			}
		}
	}
	return columns
}
