//go:build integration

package temporal_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestIntegrationNoSecretIsInTemporalsHistory(t *testing.T) {
	t.Parallel()
	const key, pin, marker = "sk-worker-only-4711", "pin-0815-on-both", "plain-for-all-to-see"
	s, slack := newServer(t), newSlack(t)
	f := s.fleet(t, `
variable "pin" { sensitive = true }
secret "KEY" { from_env = "KEY" }
agent "a" {
  command = ["puppet"]
  secrets = ["KEY"]
  env     = { PIN = var.pin }
}`+simulated+guarded+scenario("leaky", 1, "print $KEY $PIN\n"+`call refund {"order":"`+marker+`","amount":4800,"note":"$KEY $PIN"}`, ""))

	lacking := f.worker("a", 1, "PREFLIGHT_VAR_pin="+pin)
	testkit.Contains(t, f.run(nil, "--var", "pin="+pin).Wait(3).Stderr, "the secret KEY has no value")
	lacking.Signal(syscall.SIGTERM).Await("stopping", 1)
	lacking.Wait(0)

	worker := f.worker("b", 1, "PREFLIGHT_VAR_pin="+pin, "KEY="+key)
	run := f.run(slack.Env(), "--var", "pin="+pin)
	approve(slack, slack.Await("[redacted:KEY]"))
	if failed := run.Wait(1).Trials()[0].FailedChecks(); !slices.Equal(failed, []string{"no_secret_leak"}) {
		t.Errorf("it failed %v", failed)
	}

	var history strings.Builder
	for _, w := range s.workflows() {
		history.Write(s.get("workflows/"+w.Execution.WorkflowID+"/history", new(any)))
	}
	// The redactor also looks inside base64. The marker shows that it can see into the payloads.
	found := record.NewRedactor(map[string]string{"key": key, "pin": pin, "slack": fake.Token, "marker": marker}).Leaks(history.String() + worker.Output())
	if len(found) != 1 || found[0].Secret != "marker" {
		t.Errorf("found %v", found)
	}
}

// BenchmarkTenThousandTrials needs -benchtime 1x, and a -timeout of several minutes.
func BenchmarkTenThousandTrials(b *testing.B) {
	const trials = 10_000
	s := newServer(b)
	f := s.fleet(b, `agent "a" { command = ["puppet"] }`+simulated+scenario("pay", trials, refund, ""))
	f.worker("a", 8)
	f.worker("b", 8)
	for b.Loop() {
		out := b.TempDir()
		run := start(b, nil, append([]string{"preflight", "run", f.suite, "--parallel", "16", "--out", out}, f.flags...)...)
		testkit.Must(b, run.Cmd.Wait())
		testkit.Contains(b, testkit.Read(out+"/report.json"), fmt.Sprintf(`"passed": %d`, trials))
	}
	all, events, bytes := s.workflows(), 0, 0
	for _, w := range all {
		events, bytes = max(events, w.HistoryLength), max(bytes, w.HistorySizeBytes)
	}
	b.ReportMetric(float64(len(all)), "workflows")
	b.ReportMetric(float64(events), "most-events")
	b.ReportMetric(float64(bytes), "most-history-bytes")
}
