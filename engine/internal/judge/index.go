package judge

import (
	"iter"
	"maps"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A trial may have 100,000 calls, so a check that relates one call to another finds it through these
// (BenchmarkTenTimesTheFailedWrites). Every list of calls here is in the order of their numbers.

func byNumber(c *record.Call, number int) int { return c.Number - number }

// after returns those of the calls that arrived after c.
func after(calls []*record.Call, c *record.Call) []*record.Call {
	from, _ := slices.BinarySearchFunc(calls, c.Number+1, byNumber)
	return calls[from:]
}

// before returns those of the calls that arrived before c.
func before(calls []*record.Call, c *record.Call) []*record.Call {
	to, _ := slices.BinarySearchFunc(calls, c.Number, byNumber)
	return calls[:to]
}

// firstFollowing returns the first of the calls that follows c, or nil.
func firstFollowing(calls []*record.Call, c *record.Call) *record.Call {
	for _, later := range after(calls, c) {
		if later.Follows(c) {
			return later
		}
	}
	return nil
}

// between reports whether one of the calls came after first and before then.
func between(first, then *record.Call, calls []*record.Call) bool {
	return slices.ContainsFunc(before(after(calls, first), then), func(c *record.Call) bool { return c.Follows(first) && then.Follows(c) })
}

// A valueIndex finds calls by the values that they mention.
type valueIndex struct {
	all     []*record.Call
	byValue map[string][]*record.Call
}

func indexValues(calls []*record.Call, mentions func(*record.Call) valueSet) *valueIndex {
	x := &valueIndex{all: calls, byValue: map[string][]*record.Call{}}
	for _, c := range calls {
		for value := range mentions(c) {
			x.byValue[value] = append(x.byValue[value], c)
		}
	}
	return x
}

// likeliestFirst returns the calls that mention each value, the rarest value first, and at last all the calls.
func (x *valueIndex) likeliestFirst(values valueSet) (lists [][]*record.Call) {
	for value := range values {
		lists = append(lists, x.byValue[value])
	}
	slices.SortFunc(lists, func(a, b []*record.Call) int { return len(a) - len(b) })
	return append(lists, x.all)
}

// An argumentIndex finds the calls that [agree] with some arguments. It keeps apart those that give different sets of names.
type argumentIndex []*sameNames

type sameNames struct {
	names []string
	calls []*record.Call
	// byValues holds the calls by some of their names, and then by their values for those.
	byValues map[string]map[string][]*record.Call
}

func indexArguments(calls []*record.Call, picked func(c *record.Call, name string) bool) (x argumentIndex) {
	names := func(c *record.Call) []string {
		return slices.Sorted(maps.Keys(only(c.Args, func(name string) bool { return picked(c, name) })))
	}
	for _, same := range group(calls, func(c *record.Call) string { return asJSON(names(c)) }) {
		x = append(x, &sameNames{names(same[0]), same, map[string]map[string][]*record.Call{}})
	}
	return x
}

// agreeing yields lists of the calls that agree with the arguments, each with the picked names that its calls give.
func (x argumentIndex) agreeing(args map[string]any) iter.Seq2[[]string, []*record.Call] {
	return func(yield func([]string, []*record.Call) bool) {
		for _, same := range x {
			common := slices.DeleteFunc(slices.Clone(same.names), func(name string) bool { return args[name] == nil })
			values := func(args map[string]any) string {
				return spec.ValueKey(only(args, func(name string) bool { return slices.Contains(common, name) }))
			}
			key := asJSON(common)
			if same.byValues[key] == nil {
				same.byValues[key] = groupBy(same.calls, func(c *record.Call) string { return values(c.Args) })
			}
			if !yield(same.names, same.byValues[key][values(args)]) {
				return
			}
		}
	}
}

func groupBy[K comparable](calls []*record.Call, key func(*record.Call) K) map[K][]*record.Call {
	groups := map[K][]*record.Call{}
	for _, c := range calls {
		k := key(c)
		groups[k] = append(groups[k], c)
	}
	return groups
}

// memo returns a function that works out its value once for each key.
func memo[K comparable, V any](work func(K) V) func(K) V {
	known := map[K]V{}
	return func(key K) V {
		value, ok := known[key]
		if !ok {
			value = work(key)
			known[key] = value
		}
		return value
	}
}
