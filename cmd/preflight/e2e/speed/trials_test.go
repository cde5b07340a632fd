//go:build bench && linux

package speed_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// agent declares one that is not isolated. Its command is in HCL.
func agent(command string) string {
	return "agent \"a\" {\n  command = " + command + "\n  isolation = \"off\"\n}\n"
}

func isolated(hcl string) string { return strings.Replace(hcl, `"off"`, `"required"`, 1) }

var trivial = agent(`["true"]`)

func scenario(name, more string) string {
	return fmt.Sprintf("scenario %q {\n  category = \"happy_path\"\n  %s\n  expect { outcome = \"completed\" }\n}\n", name, more)
}

func matrix(cells, trials int) string {
	return trivial + scenario("s", fmt.Sprintf("matrix = { n = range(%d) }\ntrials = %d", cells, trials))
}

func written(scenarios int) string {
	var hcl strings.Builder
	for i := range scenarios {
		hcl.WriteString(scenario(fmt.Sprint("s", i), ""))
	}
	return trivial + hcl.String()
}

func besideXargs(b *testing.B, starts, parallel int, program, hcl string) {
	floor := func() sample {
		return timed(b, strings.Repeat("1\n", starts), "xargs", fmt.Sprint("-P", parallel), "-n1", program)
	}
	rounds := 3
	if starts == 2_000 { // these are short, and so the noisiest
		rounds = 7
	}
	s := inTurn(rounds, floor, running(b, hcl, "--parallel", fmt.Sprint(parallel)))
	report(b, map[string]float64{"floor-s": s[0].seconds, "s": s[1].seconds, "x-floor": s[1].seconds / s[0].seconds, "peak-MiB": s[1].mib})
}

func BenchmarkScenarios(b *testing.B) {
	b.Run("2000", func(b *testing.B) { besideXargs(b, 2_000, 2, "true", matrix(2_000, 1)) })
	b.Run("2000-isolated", func(b *testing.B) { besideXargs(b, 2_000, 2, "true", isolated(matrix(2_000, 1))) })
	b.Run("10000", func(b *testing.B) { besideXargs(b, 10_000, 2, "true", matrix(10_000, 1)) })
	b.Run("10000-written-out", func(b *testing.B) { besideXargs(b, 10_000, 2, "true", written(10_000)) })
}

func BenchmarkFiveHundredAtOnce(b *testing.B) {
	besideXargs(b, 500, 500, "sleep", agent(`["sleep", "1"]`)+scenario("s", "trials = 500"))
}

func BenchmarkHundredThousandTrials(b *testing.B) {
	s := running(b, matrix(100, 1_000), "--parallel", "2")()
	report(b, map[string]float64{"s": s.seconds, "peak-MiB": s.mib})
}

func tenfold(b *testing.B, small, large string) {
	s := inTurn(3, running(b, small, "--parallel", "2"), running(b, large, "--parallel", "2"))
	report(b, map[string]float64{"small-s": s[0].seconds, "tenfold-s": s[1].seconds, "x-small": s[1].seconds / s[0].seconds})
}

func BenchmarkTenTimesTheScenarios(b *testing.B) { tenfold(b, matrix(1_000, 1), matrix(10_000, 1)) }

func BenchmarkValidate(b *testing.B) {
	hcl := refunds + trivial
	for i := range 20 {
		hcl += fmt.Sprintf(`
scenario "s%[1]d" {
  category = "retry"
  input    = { order_id = "o-%[1]d" }
  fault "timeout" {
    tool         = "refund"
    after_commit = true
  }
  expect {
    outcome = "completed"
    effects = { refund = 1 }
    assert "amount" { condition = "state.refunds[0].amount == %[1]d" }
  }
}`, i)
	}
	b.Run("20-scenarios", func(b *testing.B) { validating(b, testkit.Suite(b, hcl)) })
	b.Run("travel", func(b *testing.B) { validating(b, filepath.Join(testkit.Root(), "examples", "travel")) })
}

func validating(b *testing.B, suite string) {
	s := inTurn(51, func() sample { return timed(b, "", binary, "validate", suite) }, func() sample { return timed(b, "", binary, "version") })
	report(b, map[string]float64{"ms": s[0].seconds * 1000, "start-up-ms": s[1].seconds * 1000})
}
