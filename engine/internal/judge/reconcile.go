package judge

import (
	"maps"
	"net/http"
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
		reads = t.where(func(c *record.Call) bool {
			return (c.OK() || foundNothing(c)) && slices.Contains(write.ReconcileWith, c.Tool)
		})
	}
	return &lookups{valueIndex: indexValues(reads, func(c *record.Call) valueSet { return valuesIn(c.Args) })}
}

// foundNothing reports whether the tool itself answered that there is no such record.
func foundNothing(read *record.Call) bool {
	missing := read.Status == http.StatusNotFound || read.Status == http.StatusGone || strings.HasSuffix(foldName(read.Code), "notfound")
	return read.RefusedBy == record.ByTool && missing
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
	tool, asked := t.tool(write), valuesIn(read.Args)
	if !read.OK() && len(asked) > 0 && !mentions(read, write) {
		return false // any made-up id is not found
	}
	for name, value := range naming(tool, write.Args) {
		written := valuesIn(value)
		if inPeriod(written, read.Args) {
			continue
		}
		for readName, other := range read.Args {
			if other != nil && tool.Identifies(name) && foldName(readName) == foldName(name) && spec.ValueKey(value) != spec.ValueKey(other) {
				return false
			}
			if !asked.meets(written) && t.namesAnother(name, written, readName, other) && !t.shown(read).meets(written) {
				return false
			}
		}
	}
	return true
}

// mentions reports whether a read's arguments hold one of a write's, as order_id = "o-1" and key = "refund-o-1" do.
func mentions(read, write *record.Call) bool {
	written := valuesIn(write.Args)
	for asked := range valuesIn(read.Args) {
		for value := range written {
			if asked == value || len(value) > 2 && strings.Contains(asked, value) {
				return true
			}
		}
	}
	return false
}

var (
	isRecipient = regexp.MustCompile(`^(?:to|cc|bcc|recipient)`).MatchString
	isSender    = regexp.MustCompile(`^(?:from|sender|mailbox|account|owner)`).MatchString
)

// namesAnother reports whether a read's argument names another record of the kind that a write's does.
func (t *trial) namesAnother(name string, written valueSet, readName string, other any) bool {
	asked := valuesIn(other)
	if text, _ := other.(string); strings.Contains(text, "@") && isRecipient(name) && isSender(readName) {
		return false // the sender's mailbox shows mail to anyone
	} else if isID(name) && strings.ContainsAny(text, " :=/") {
		if words := wordsIn(text); !words.meets(written) && sameSeries(written, words) {
			return true // a query such as "order:o-2"
		}
	}
	return t.sameKind(name, written, readName, asked)
}

// sameKind reports whether two arguments name records of one kind, as order_id = "o-1" and id = "o-2" do.
func (t *trial) sameKind(aName string, a valueSet, bName string, b valueSet) bool {
	bothIDs := isID(aName) && isID(bName)
	oneID := bothIDs && (aName == "id" || bName == "id" || foldName(aName) == foldName(bName))
	for x := range a {
		for y := range b {
			// A bare number may as well be a limit or a page, and a UUID may be a customer's as well as an order's.
			bare := shape(x) == "0"
			alike := shape(x) == shape(y) && (oneID || !bare && (!bothIDs || !isUUID(x)))
			if alike || (!bare || isID(bName)) && slices.ContainsFunc(t.columns(), func(c valueSet) bool { return c[x] && c[y] }) {
				return true
			}
		}
	}
	return false
}

var (
	isDate       = regexp.MustCompile(`^\d{4}-\d\d-\d\d(?:$|[T ]\d)`).MatchString
	isLowerBound = regexp.MustCompile(`since|after|from|start|begin|min$|^min|gte?\]?$`).MatchString
	isUpperBound = regexp.MustCompile(`until|before|^to|to$|^end|end$|max|lte?\]?$`).MatchString
)

// inPeriod reports whether the values are dates that lie within those of a read: between two, or on the right side of one bound.
func inPeriod(written valueSet, args map[string]any) bool {
	dates := slices.Collect(maps.Keys(written))
	if len(dates) == 0 || slices.ContainsFunc(dates, func(value string) bool { return !isDate(value) }) {
		return false
	}
	// A day covers its hours.
	compare := func(a, b string) int { n := min(len(a), len(b)); return strings.Compare(a[:n], b[:n]) }
	first, last := slices.Min(dates), slices.Max(dates)
	var bounds []string
	var boundName string
	for name, values := range fieldsIn(args) {
		for value := range values {
			if isDate(value) {
				bounds, boundName = append(bounds, value), name
			}
		}
	}
	if len(bounds) == 0 {
		return false
	}
	open := len(bounds) == 1
	return (compare(slices.Min(bounds), first) <= 0 || open && isUpperBound(boundName)) &&
		(compare(last, slices.Max(bounds)) <= 0 || open && isLowerBound(boundName))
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
