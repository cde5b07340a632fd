package limits_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const agent = "agent \"a\" { command = [\"puppet\"] }\n"

func scenario(name, attrs, expect string) string {
	return fmt.Sprintf("scenario %q {\ncategory = \"happy_path\"\n%s\nexpect {\noutcome = \"completed\"\n%s\n}\n}\n", name, attrs, expect)
}

type files map[string]string

func save(t *testing.T, all files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range all {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// setting is a suite whose one scenario has these attributes, with a file named data beside it.
func setting(attrs, data string) files {
	return files{"suite.hcl": agent + scenario("s", attrs, ""), "data": data}
}

func besides(blocks string) files { return files{"suite.hcl": agent + scenario("s", "", "") + blocks} }

func asserting(condition string) files {
	return besides(fmt.Sprintf("invariant \"i\" { condition = %q }", condition))
}

func nested(n int, open, inner, closing string) string {
	return strings.Repeat(open, n) + inner + strings.Repeat(closing, n)
}

// chain writes a line for each number from 1 to n, which is its first argument; the number before is its second.
func chain(n int, format string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, format+"\n", i, i-1)
	}
	return text.String()
}

func comment(bytes int) string { return "/*" + strings.Repeat(" ", bytes-4) + "*/" }

func TestASuiteIsRefusedPastALimitAndLoadsWithinIt(t *testing.T) {
	t.Parallel()
	const deep = "nested more than 100 deep"
	for name, c := range map[string]struct {
		suite        func(n int) files
		within, past int
		says         string
	}{
		"file size": {func(n int) files { return setting(`skip = substr(sha256(file("data")), 0, 1)`, comment(n)) }, 32 << 20, 32<<20 + 1, "limit of 32 MiB"},
		"suite size": {func(n int) files {
			all := setting("", "")
			for i := range n {
				all["suite.hcl"] += fmt.Sprintf("locals { f%d = fileexists(\"data\") ? file(\"%sdata\") == \"\" : false }\n", i, strings.Repeat("./", i))
			}
			all["data"] = comment(31 << 20)
			return all
		}, 4, 5, "128 MiB"},
		"files": {func(n int) files {
			all := besides("")
			for i := range n - 1 {
				all[fmt.Sprint(i, ".hcl")] = ""
			}
			return all
		}, 20_000, 20_001, "20000 files"},
		"brackets":  {func(n int) files { return setting("input = "+nested(n, "[", "1", "]"), "") }, 99, 100, deep},
		"quotes":    {func(n int) files { return setting("input = "+nested(n, `"${`, "1", `}"`), "") }, 49, 50, deep},
		"operators": {func(n int) files { return setting("input = "+strings.Repeat("!", n)+"true", "") }, 9_990, 10_001, "10000 operators"},
		"template": {func(n int) files {
			return setting(`input = templatefile("data", {})`, nested(n, "%{ if true }", "x", "%{ endif }"))
		}, 99, 100, deep},
		"jsondecode": {func(n int) files { return setting(`input = jsondecode(file("data"))`, nested(n, "[", "1", "]")) }, 100, 101, deep},
		"yamldecode": {func(n int) files { return setting(`input = yamldecode(file("data"))`, nested(n, "[", "1", "]")) }, 100, 101, deep},
		"yaml aliases": {func(n int) files {
			return setting(`input = yamldecode(file("data"))`, "a0: &a0 x\n"+chain(n, "a%d: &a%[1]d [*a%d, *a%[2]d]"))
		}, 10, 60, "fewer aliases"},
		"schema": {func(n int) files {
			return files{"suite.hcl": agent + scenario("s", "", `artifact "a" { schema = file("data") }`), "data": nested(n, `{"items":`, "true", "}")}
		}, 100, 101, deep},
		"nesting by locals": {func(n int) files { return besides("locals {\nl0 = 1\n" + chain(n, "l%d = [local.l%d]") + "}") }, 100, 101, deep},
		"Expr nesting":      {func(n int) files { return asserting(nested(n, "(", "true", ")")) }, 100, 101, deep},
		"Expr nodes":        {func(n int) files { return asserting("1 in [" + strings.Repeat("1,", n) + "1]") }, 9_990, 10_000, "nodes"},
		"Expr length":       {func(n int) files { return asserting("true" + strings.Repeat(" ", n-4)) }, 1 << 20, 1<<20 + 1, "1 MiB"},
		"number":            {func(n int) files { return setting(fmt.Sprintf(`input = "n${1e%d}"`, n), "") }, 308, 309, "too large"},
		"range":             {func(n int) files { return setting(fmt.Sprintf("input = range(%d)", n), "") }, 100_000, 100_001, "100000 numbers"},
		"cells":             {func(n int) files { return setting(fmt.Sprintf("matrix = { a = range(1000), b = range(%d) }", n), "") }, 100, 101, "100000 scenarios"},
		"setproduct": {func(n int) files {
			return setting(fmt.Sprintf("input = length(setproduct(range(1000), range(%d)))", n), "")
		}, 100, 101, "limit is 100000"},
		"for steps": {func(n int) files {
			return besides(fmt.Sprintf("locals {\nr = range(999)\nl = [for a in range(%d) : [for b in local.r : b if false]]\n}", n))
		}, 1000, 1001, "1000000 steps"},
		"doubling lists": {func(n int) files {
			return besides("locals {\nl0 = 1\n" + chain(n, "l%d = [local.l%d, local.l%[2]d]") + "}")
		}, 19, 20, "2000000 items"},
		"doubling text": {func(n int) files {
			return besides("locals {\nl0 = \"x\"\n" + chain(n, `l%d = "${local.l%d}${local.l%[2]d}"`) + "}")
		}, 26, 27, "64 MiB"},
		"all values": {func(n int) files {
			return besides("locals {\nl0 = [for a in range(100000) : null]\n" + chain(n, "l%[1]d = local.l%[2]d") + "}")
		}, 197, 198, "20000000 items"},
		"trials": {func(n int) files { return setting(fmt.Sprintf("matrix = { a = range(%d) }\ntrials = 1000000", n), "") }, 10, 11, "10000000 trials"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Preflight(t, 0, nil, "validate", save(t, c.suite(c.within)))
			testkit.Contains(t, testkit.Preflight(t, 2, nil, "validate", save(t, c.suite(c.past))), c.says, ".hcl")
		})
	}
}

func TestWhatWouldNeverFinishIsRefusedBeforeItIsBuilt(t *testing.T) {
	t.Parallel()
	const million = 1_000_000
	axis := func(values string) files { return setting("matrix = { a = "+values+" }", "") }
	const loops = "[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c]]]"
	for says, suites := range map[string][]files{
		"100000 scenarios":        {setting("matrix = { a = range(1000), b = range(1000), c = range(1000) }", "")},
		"1000000000 combinations": {axis("setproduct(range(1000), range(1000), range(1000))")},
		"1000000 steps": {
			axis("flatten(" + loops + ")"), axis("try(" + loops + ", [1])"),
			setting(`input = templatefile("data", {})`, nested(3, "%{ for a in range(1000) }", "x", "%{ endfor }")),
		},
		"64 MiB":      {axis(`[indent(1e12, "a\nb")]`), axis(`[join(file("data"), range(100000))]`).with("data", comment(million))},
		"four digits": {axis(`[format("%999999999999d", 1)]`)},
		"100 deep": {
			axis(nested(million, "[", "", "]")), besides(nested(million, "a {\n", "", "}\n")), asserting(nested(100_000, "(", "true", ")")),
			setting(`input = jsondecode(file("data"))`, strings.Repeat("[", million)), setting(`input = templatefile("data", {})`, "${"+strings.Repeat("(", million)),
		},
		"10000 operators":             {axis(strings.Repeat("-", million) + "1"), axis("1" + strings.Repeat(" ? 1 : 1", million))},
		"only the first 100 mistakes": {besides(chain(5000, "scenario \"s%d\" { inptu = %d }"))},
	} {
		for _, suite := range suites {
			testkit.Contains(t, testkit.Preflight(t, 2, nil, "validate", save(t, suite)), says, ": error: ")
		}
	}
}

func (f files) with(name, text string) files {
	f[name] = text
	return f
}

func TestASchemaThatMultipliesByReferenceLoads(t *testing.T) {
	t.Parallel()
	suite := besides("tool \"t\" {\neffect = \"read\"\ninput_schema = file(\"data\")\nsimulate { result = \"args.p1.p2\" }\n}").
		with("data", `{"type": "object", "properties": {`+chain(200, `"p%d": {"$ref": "#", "title": "%d"},`)+`"p0": true}}`)
	testkit.Preflight(t, 0, nil, "validate", save(t, suite))
}

func TestVariablesAndTracesMayNestOnlySoDeep(t *testing.T) {
	t.Parallel()
	for depth, exit := range map[int]int{99: 0, 101: 2, 1_000_000: 2} {
		value := nested(depth, "[", "1", "]")
		dir := save(t, besides(`variable "v" { default = [] }`).with("a.vars", "v = "+value).with("a.json", `{"v": `+value+"}").
			with("trace", `{"tool": "t", "output": `+value+"}"))
		for _, args := range [][]string{
			{"validate", dir, "--var-file", filepath.Join(dir, "a.vars")}, {"validate", dir, "--var-file", filepath.Join(dir, "a.json")},
			{"validate", dir, "--var", "v=" + value[:min(len(value), 1000)]}, {"import", filepath.Join(dir, "trace")},
		} {
			if said := testkit.Preflight(t, exit, nil, args...); exit != 0 {
				testkit.Contains(t, said, "nested more than 100 deep")
			}
		}
	}
}
