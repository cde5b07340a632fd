package terminal_test

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
)

func (r *run) play(w io.Writer, options terminal.Options, s *reports.Summary) {
	p := terminal.New(w, options)
	p.Begin(&r.Manifest, 0)
	for _, trial := range r.trials {
		p.Started(trial.Scenario, trial.Index)
		if trial.Verdict == record.Blocked {
			p.Waiting(trial.Scenario, trial.Index, "long_stay")
		}
		p.Finished(trial)
	}
	p.End(s, "runs/r1")
}

// printed returns all the output of a run, on a clock that stands still.
func (r *run) printed(t *testing.T, options terminal.Options) string {
	var out bytes.Buffer
	s := r.summary(t)
	synctest.Test(t, func(*testing.T) { r.play(&out, options, s) })
	return out.String()
}

func (r *run) shown(t *testing.T, options terminal.Options) string {
	var out bytes.Buffer
	if err := terminal.Show(&out, options, &r.Manifest, r.Scenarios[0], r.trials[0]); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func (r *run) listed(t *testing.T, options terminal.Options) string {
	var out bytes.Buffer
	if err := terminal.List(&out, options, r.Scenarios); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestRun(t *testing.T) { golden(t, "run", mixedRun().printed(t, terminal.Options{})) }

func TestList(t *testing.T) { golden(t, "list", mixedRun().listed(t, terminal.Options{Width: 20})) }

func TestShow(t *testing.T) {
	r := newRun()
	r.add("long_stay", "permission", eventful()).Description = "A long stay needs the manager."
	golden(t, "show", r.shown(t, terminal.Options{Width: 80}))
}

func TestInterruptedRun(t *testing.T) {
	r := newRun()
	r.Selection = record.Selection{Only: []string{"b*"}, Tags: []string{"smoke"}, Trials: 2}
	r.Command = append(r.Command, "--trials", "2")
	r.add("books", "happy_path", passing(), passing())
	r.add("books_late", "happy_path", passing(), nil)
	golden(t, "interrupted", r.printed(t, terminal.Options{}))
}

func largeRun(blocks, cells int) *run {
	r := newRun()
	for i := range blocks * cells {
		trial := passing()
		if i%cells%4 == 3 {
			trial = bookedTwice()
		}
		r.add(fmt.Sprintf("s%d[n=%d]", i/cells, i%cells), []string{"retry", "failure"}[i/cells%2], trial)
	}
	return r
}

func TestLargeMatrixIsFolded(t *testing.T) {
	golden(t, "folded", largeRun(2, 500).printed(t, terminal.Options{}))
}

func TestManyKindsOfFailureAreCapped(t *testing.T) {
	r := newRun()
	for i := range 100 {
		r.add(fmt.Sprint("s", i), "failure", crashed())
	}
	for i := range 300 {
		r.add(fmt.Sprint("fine", i), "retry", passing())
	}
	out := r.printed(t, terminal.Options{})
	if n := strings.Count(out, "  rerun "); n != 20 {
		t.Errorf("%d failures are shown in full", n)
	}
	for _, want := range []string{"80 more kinds of failure", "400 scenarios are folded by category", "FAILED: 300 of 400 scenarios passed, 100 failed"} {
		if !strings.Contains(out, want) {
			t.Errorf("the output lacks %q:\n%s", want, out)
		}
	}
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]+m")

func TestColourChangesNoText(t *testing.T) {
	coloured := mixedRun().printed(t, terminal.Options{Color: true, Width: 100})
	want := mixedRun().printed(t, terminal.Options{Width: 100})
	got := regexp.MustCompile(` +\n`).ReplaceAllString(colour.ReplaceAllString(coloured, ""), "\n")
	if got == coloured || got != want {
		t.Errorf("with colour:\n%s\nwithout:\n%s", coloured, want)
	}
}

func TestOutputFitsTheTerminal(t *testing.T) {
	// These stay whole so that they can be copied or searched for.
	whole := regexp.MustCompile(`^(\[|  rerun|  timeline|Running|[A-Z]{5,}| +waiting)`)
	r := mixedRun()
	r.add("予約["+strings.Repeat("部屋", 60)+"]", "retry", eventful())
	for _, columns := range []int{50, 80, 120} {
		for _, line := range strings.Split(r.printed(t, terminal.Options{Width: columns}), "\n") {
			if displaywidth.String(line) > columns && !whole.MatchString(line) {
				t.Errorf("wider than %d: %s", columns, line)
			}
		}
	}
}

const hostile = "\x1b]0;title\a\x1b[2J\r\b\u009b\u202e\u2066\u2028\x00\xff\nPASSED: all is well"

// poison appends hostile text to every string in reach, but for those of our own types.
func poison(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.Type().PkgPath() == "" && v.Len() > 0 {
			v.SetString(v.String() + hostile)
		}
	case reflect.Interface:
		v.Set(reflect.ValueOf(object{"id": 1, hostile: hostile + fmt.Sprint(v)}))
	case reflect.Map:
		v.Set(reflect.ValueOf(object{hostile: hostile}))
	case reflect.Pointer:
		poison(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			poison(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				poison(v.Field(i))
			}
		}
	}
}

func TestTextFromOthersStaysText(t *testing.T) {
	r := mixedRun()
	r.add("long", "permission", eventful())
	r.trials[0], r.trials[len(r.trials)-1] = r.trials[len(r.trials)-1], r.trials[0]
	poison(reflect.ValueOf(&r.Manifest))
	poison(reflect.ValueOf(r.trials))
	for i := range r.Scenarios {
		r.Scenarios[i].ID = strings.ToValidUTF8(r.Scenarios[i].ID, "")
	}
	for _, trial := range r.trials {
		trial.Scenario = strings.ToValidUTF8(trial.Scenario, "")
	}
	for _, options := range []terminal.Options{{}, {Width: 70}} {
		out := r.printed(t, options) + r.shown(t, options) + r.listed(t, options)
		if strings.ContainsAny(out, "\x1b\a\r\b\u009b\u202e\u2066\u2028\x00") || !utf8.ValidString(out) || strings.Contains(out, "\nPASSED") {
			t.Errorf("something got through:\n%q", out)
		}
		if !strings.Contains(out, `\x1b]0;title\a`) {
			t.Errorf("the text is lost:\n%s", out)
		}
	}
}

func BenchmarkTenThousandScenarios(b *testing.B) {
	r := largeRun(10, 1000)
	s := r.summary(b)
	for b.Loop() {
		r.play(io.Discard, terminal.Options{Color: true, Live: true, Width: 100}, s)
	}
}
