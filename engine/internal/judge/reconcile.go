package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// reconciles reports whether a read could show that a write had happened. One about another record cannot.
func (t *trial) reconciles(read, write *record.Call) bool {
	tool := t.tool(write)
	if !read.OK() || !slices.Contains(tool.ReconcileWith, read.Tool) || !agree(write.Args, read.Args, tool.Identifies) {
		return false
	}
	asked, shown := valuesIn(read.Args), valuesIn(jsonvalue.Unpack(read.Result))
	for name, value := range naming(tool, write.Args) {
		written := valuesIn(value)
		if asked.meets(written) || shown.meets(written) {
			continue
		}
		for readName, other := range read.Args {
			if t.sameKind(name, written, readName, valuesIn(other)) {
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
