package world

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

func step(t testing.TB, op, where, value string) spec.Step {
	compile := func(text string) *spec.Expr {
		if text == "" {
			return nil
		}
		program, err := condition.Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		return &spec.Expr{Program: program}
	}
	return spec.Step{Op: op, Table: "t", Where: compile(where), Value: compile(value)}
}

func TestIndexesAndSpareListsChangeNoResult(t *testing.T) {
	var indexed, scanned []spec.Step
	for _, s := range [][3]string{
		{"insert", "", "{id: args.a, n: args.b, k: len(state.t)}"}, {"insert", "", "{id: args.a + 10000000000000000000, n: 1}"}, {"insert", "", "{id: [args.a], n: 0}"},
		{"update", "row.id == args.a && row.n < 2", "{n: row.n + 1}"}, {"update", "args.a == row.id && row.n > 2", "{id: args.b}"},
		{"update", "row.n == 3", "{n: args.b}"}, {"update", "row.id == args.b + 10000000000000000000 && row.n == 1", "{n: 3}"},
		{"update", "row.k == args.k || row.k == 1", "{n: 2}"}, {"update", "row.k == row.n", "{n: 0}"},
		{"update", "row.k == args.k", "{n: args.a, by: args.b}"}, {"update", "row.k == args.k + 1", "{by: args.a}"},
		{"delete", "row.k == args.k && args.a == 0", ""}, {"delete", "row.id == args.a and row.n == args.b", ""},
	} {
		indexed = append(indexed, step(t, s[0], s[1], s[2]))
		if s[1] != "" {
			s[1] = "!!(" + s[1] + ")"
		}
		scanned = append(scanned, step(t, s[0], s[1], s[2]))
	}
	random := rand.New(rand.NewPCG(8, 8))
	a, b := New(spec.State{"t": {}}, 1), New(spec.State{"t": {}}, 1)
	used := 0
	for round := range 700 {
		args := map[string]any{"a": float64(random.IntN(6)), "b": float64(random.IntN(6)), "k": float64(random.IntN(60))}
		x, y := a.Draft(condition.Env{"args": args}), b.Draft(condition.Env{"args": args})
		for range 1 + random.IntN(3) {
			i := random.IntN(len(indexed))
			clear(b.spares)
			if errX, errY := x.Apply(indexed[i:i+1]), y.Apply(scanned[i:i+1]); errX != nil || errY != nil {
				t.Fatal(errX, errY)
			}
		}
		if !reflect.DeepEqual([]any{x.tables, a.tables, a.stale}, []any{y.tables, b.tables, b.stale}) {
			t.Fatalf("round %d: got %v, want %v", round, x.tables, y.tables)
		}
		used += len(a.indexes) * len(a.spares)
		if end := random.IntN(5); end > 1 {
			x.CommitWrite()
			y.CommitWrite()
		} else if end == 1 {
			x.Commit()
			y.Commit()
		}
	}
	if used == 0 || len(b.indexes) > 0 || a.growth != condition.Size(a.tables["t"])-condition.Size([]any{}) {
		t.Errorf("indexes used: %d and %d; growth %d of %d", used, len(b.indexes), a.growth, condition.Size(a.tables["t"]))
	}
}

func TestAnIndexedLookupRefusesTextAgainstANumber(t *testing.T) {
	var rows []any
	for i := range 2 * indexFrom {
		rows = append(rows, map[string]any{"id": float64(i), "code": fmt.Sprint(i), "open": true})
	}
	for where, clashes := range map[string]bool{
		"row.id == '7'": true, "row.code == 7": true, "row.open == 'true'": true, "row.id == 7": false, "row.code == '7'": false,
	} {
		d := New(spec.State{"t": rows}, 1).Draft(condition.Env{})
		err := d.Apply([]spec.Step{step(t, "delete", where, "")})
		if left := len(d.tables["t"].([]any)); clashes != strings.Contains(fmt.Sprint(err), "it compares") || !clashes && left != len(rows)-1 {
			t.Errorf("%s leaves %d rows, with the error %v", where, left, err)
		}
	}
}

// BenchmarkWrites is one trial of so many calls, each of which adds a row.
func BenchmarkWrites(b *testing.B) {
	insert := step(b, "insert", "", "{id: args.id, paid: false}")
	update := step(b, "update", "row.id == args.id", "{paid: true}")
	for name, steps := range map[string][]spec.Step{"insert": {insert}, "insert_and_update": {insert, update}} {
		for _, calls := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(name, "/", calls), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					w := New(spec.State{"t": {}}, 1)
					for i := range calls {
						d := w.Draft(condition.Env{"args": map[string]any{"id": float64(i)}})
						if err := d.Apply(steps); err != nil {
							b.Fatal(err)
						}
						d.CommitWrite()
					}
				}
			})
		}
	}
}
