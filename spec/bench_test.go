package spec_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/preflight/preflight/spec"
)

// repeated writes text n times, with its number in place of each @.
func repeated(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "@", fmt.Sprint(i)))
	}
	return all.String()
}

func written(attrs, expect string) string {
	return "scenario \"s@\" {\n  category = \"happy_path\"\n  " + attrs + "\n  expect {\n    outcome = \"completed\"\n" + expect + "  }\n}\n"
}

func asserting(conditions ...string) (blocks string) {
	for i, text := range conditions {
		blocks += fmt.Sprintf("    assert \"a%d\" { condition = %q }\n", i, text)
	}
	return blocks
}

func BenchmarkLoad(b *testing.B) {
	for _, shape := range []struct {
		name  string
		wrong bool
		text  func(n int) string
	}{
		{"matrix", false, func(n int) string {
			return repeated(1, written(fmt.Sprintf("matrix = { n = range(%d) }\ninput = \"case ${matrix.n}\"", n), asserting("stdout contains input")))
		}},
		{"blocks", false, func(n int) string {
			return repeated(n, written(`input = "case @"`, asserting("stdout contains input", "len(calls) == 0")))
		}},
		{"distinct_asserts", false, func(n int) string {
			return repeated(n, written(`input = "case @"`, asserting("stdout contains 'case @'", "len(calls) <= @")))
		}},
		{"one_mistake", true, func(n int) string { return repeated(n, written(`inptu = "case @"`, "")) }},
		{"near_misses", true, func(n int) string {
			return "locals {\n" + repeated(n, "name_@ = @\n") + "}\n" + repeated(n, written("input = local.nmae_@", ""))
		}},
	} {
		for _, n := range []int{20, 1000, 10_000} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) {
				path := filepath.Join(b.TempDir(), "s.hcl")
				if err := os.WriteFile(path, []byte("agent \"a\" { command = [\"true\"] }\n"+shape.text(n)), 0o666); err != nil {
					b.Fatal(err)
				}
				b.ReportAllocs()
				var suite *spec.Suite
				for b.Loop() {
					var err error
					if suite, err = spec.Load(path, spec.Options{}); (err != nil) != shape.wrong {
						b.Fatal(err)
					}
				}
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				runtime.KeepAlive(suite)
				b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "MiB-kept")
			})
		}
	}
}
