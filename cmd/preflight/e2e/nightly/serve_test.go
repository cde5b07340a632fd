package nightly_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/engine/schedule"
)

func TestABrokenAgentIsNamedAsNewlyFailing(t *testing.T) {
	s := newSite(t, "exit 0", often, `notify = "on_change"`)
	d := s.serve()
	d.Await("nightly: passed", 3)
	s.write("agent.sh", "exit 4")
	s.slack.Await("FAILED", "Newly failing", "checkout")
	d.Await("nightly: failed", 2)
	s.write("agent.sh", "exit 0")
	s.slack.Await("PASSED", "Fixed", "checkout")
	d.Signal(syscall.SIGTERM).Wait(0)
	if n := s.messages("Newly failing"); n != 1 {
		t.Errorf("%d messages name it, want 1", n)
	}
	first := s.runs()[len(s.runs())-1]
	s.start("show", first.ID, "checkout").Wait(0, "checkout")
}

func TestMetricsTellOfTheLastSuccess(t *testing.T) {
	s := newSite(t, "exit 0", rare)
	s.due()
	d := s.serve()
	d.Await("nightly: passed", 1)
	address := regexp.MustCompile(`Dashboard: (\S+)`).FindStringSubmatch(d.Output())[1]
	succeeded := regexp.MustCompile(`preflight_schedule_last_success_timestamp_seconds{schedule="nightly".*} [1-9]`)
	testkit.Eventually(t, "the metrics have its time", func() bool {
		response, err := http.Get(address + "metrics")
		testkit.Must(s.t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return succeeded.Match(body)
	})
	d.Signal(syscall.SIGTERM).Wait(0)
}

func TestTheBlockShapesTheRun(t *testing.T) {
	s := newSite(t, "exit 0", often, `tags = ["deep"]`, `trials = 2`, `vars = { sizes = [7, 8] }`, `notify = "never"`)
	s.write("more.hcl", `
variable "sizes" { default = [1] }
scenario "deep" {
  category = "retry"
  tags     = ["deep"]
  matrix   = { n = var.sizes }
  expect { outcome = "completed" }
}`)
	d := s.serve("--runs", "elsewhere", "--var", "sizes=[2]")
	d.Await("nightly: passed", 1)
	d.Signal(syscall.SIGTERM).Wait(0)
	folder, err := record.Open(schedule.Runs(filepath.Join(s.dir, "elsewhere"))[0].Dir)
	testkit.Must(s.t, err)
	got := folder.Manifest.Scenarios
	if len(got) != 2 || got[1].ID != "deep[n=8]" || got[1].Trials != 2 || len(s.slack.Messages()) != 0 || len(s.runs()) != 0 {
		t.Errorf("ran %+v, and sent %v", got, s.slack.Messages())
	}
}

func TestAnEditIsPickedUp(t *testing.T) {
	s := newSite(t, "exit 0", rare)
	d := s.serve()
	d.Await("next due", 1)
	s.schedule(often)
	d.Await("nightly: passed", 1)
	d.Signal(syscall.SIGTERM).Wait(0)
}

func TestABrokenSuiteIsReportedAndMendedByAPull(t *testing.T) {
	s := newSite(t, "exit 0", often, `before = ["sh", "pull.sh"]`)
	s.write("pull.sh", "")
	d := s.serve()
	d.Await("nightly: passed", 1)
	s.write("broken.hcl", `scenaro "x" {}`)
	s.slack.Await("DID NOT RUN", "shop (nightly)", "scenaro")
	d.Await("nightly: no verdict", 2)
	d.Signal(syscall.SIGTERM).Wait(0)
	told := s.messages("DID NOT RUN")
	if due := strings.Count(d.Output(), "nightly: no verdict"); told != due {
		t.Errorf("%d messages for %d runs", told, due)
	}

	d = s.serve() // as after a reboot
	testkit.Eventually(t, "the next daemon reports it too", func() bool { return s.messages("DID NOT RUN") > told })
	s.write("pull.sh", "rm -f broken.hcl")
	d.Await("nightly: passed", 1)
	d.Signal(syscall.SIGTERM).Wait(0)
}

func TestAFailedBeforeIsReportedWithoutSecrets(t *testing.T) {
	const key = "sk-live-5e1d90c47a3b"
	s := newSite(t, "exit 0", often, `before = ["sh", "-c", "echo denied $KEY $SLACK_BOT_TOKEN; exit 128"]`)
	s.write("secret.hcl", `secret "API_KEY" { from_env = "KEY" }`)
	s.env = []string{"KEY=" + key}
	d := s.serve()
	message := s.slack.Await("DID NOT RUN", "exited with 128", "denied")
	s.schedule(often, `before = ["sleep", "600"]`, `before_timeout = "100ms"`)
	s.slack.Await("DID NOT RUN", "before_timeout of 100ms")
	d.Signal(syscall.SIGTERM).Wait(0)
	if all := message.Shown + d.Output() + testkit.Read(s.dir, ".preflight/runs/.serve.json"); strings.Contains(all, key) || strings.Contains(all, "xoxb-") || len(s.runs()) != 0 {
		t.Errorf("a secret got out, or a run began:\n%s", all)
	}
}

func TestRetentionSparesSignedRunsAndBaselines(t *testing.T) {
	s := newSite(t, "exit 0", often, `notify = "never"`)
	d := s.serve()
	d.Await("nightly: passed", 4)
	d.Signal(syscall.SIGTERM).Wait(0)
	old := s.runs()
	slices.Reverse(old)
	key, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	testkit.Must(s.t, err)
	s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	s.start("sign", old[0].ID, "--key", "key.pem").Wait(0, "Signed")
	s.start("run", "--baseline", old[1].ID).Wait(0)
	manual := s.runs()[0]

	s.schedule(often, `notify = "never"`, `keep = 1`, `baseline = "`+old[2].ID+`"`)
	d = s.serve()
	d.Await("pruned", 2)
	d.Signal(syscall.SIGTERM).Wait(0)
	for i, run := range append(old[:4:4], manual) {
		if _, err := os.Stat(run.Dir); (err != nil) != (i == 3) {
			t.Errorf("run %d: %v", i, err)
		}
	}
}

func TestTheExampleIsServed(t *testing.T) {
	s := newSite(t, "", rare)
	d := s.serve(filepath.Join(testkit.Root(), "examples", "nightly"))
	d.Await("nightly: next due", 1)
	d.Signal(syscall.SIGTERM).Wait(0)
}

func TestServeRefusesAnAppWithSocketModeOff(t *testing.T) {
	s := newSite(t, "exit 0", rare, `approvals = "slack"`)
	s.slack.EnableSocketMode()
	s.env = s.slack.Env()
	s.slack.DisableSocketMode()
	s.serve().Wait(2, "has Socket Mode off")
}
