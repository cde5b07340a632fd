// Package attest_test signs real runs, and changes them in every way that verify must notice.
package attest_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const suite = `
variable "exit" { default = "0" }
agent "a" { command = ["puppet"] }
scenario "s" {
  matrix   = { n = [1, 2] }
  category = "happy_path"
  input    = "exit ${var.exit}"
  expect { outcome = "completed" }
}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func command(t *testing.T, exit int, says string, words ...string) string {
	t.Helper()
	cmd := exec.Command(words[0], words[1:]...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit || !strings.Contains(string(out), says) {
		t.Errorf("%v: exit %d, want %d and %q\n%s", words, cmd.ProcessState.ExitCode(), exit, says, out)
	}
	return string(out)
}

func write(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// pemFile writes as a Windows editor would, with a BOM and CRLF.
func pemFile(t *testing.T, label string, der []byte) string {
	text := strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})), "\n", "\r\n")
	return write(t, t.TempDir(), "key.pem", []byte("\ufeff"+text))
}

func keys(t *testing.T) (private, public string) {
	pub, key, _ := ed25519.GenerateKey(nil)
	return pemFile(t, "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))), pemFile(t, "PUBLIC KEY", must(x509.MarshalPKIXPublicKey(pub)))
}

func run(t *testing.T, exit int, args ...string) string {
	return testkit.Start(t, testkit.Suite(t, suite), nil, args...).Wait(exit).Out
}

func clone(t *testing.T, dir string) string {
	copied := t.TempDir()
	must(0, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func signOff(t *testing.T, dir string, s record.SignOff) {
	if s.Digest == "" {
		_, s.Digest, _ = must(record.Open(dir)).Evidence()
	}
	write(t, dir, record.SignOffFile, must(json.Marshal(s)))
}

func TestEveryChangeIsNamed(t *testing.T) {
	t.Parallel()
	private, public := keys(t)
	dir := run(t, 0, "--baseline", run(t, 0))
	verify := func(dir string, exit int, says string) {
		t.Helper()
		command(t, exit, says, "preflight", "verify", dir, "--key", public)
	}
	verify(dir, 1, "not signed")
	signOff(t, dir, record.SignOff{Decision: "approved"})
	command(t, 0, "verdict passed", "preflight", "sign", dir, "--key", private)
	moved := clone(t, dir)
	verify(moved, 0, "Verified")
	command(t, 0, "", "preflight", "report", moved)
	verify(moved, 0, "Verified")

	for _, name := range strings.Fields("run.json trials.jsonl parked.jsonl baseline.json suite/suite.hcl signoff.json report.json report.html report.md junit.xml") {
		copied := clone(t, dir)
		path := write(t, copied, name, append(must(os.ReadFile(filepath.Join(dir, name))), 'x'))
		verify(copied, 1, name+`" changed`)
		must(0, os.Remove(path))
		verify(copied, 1, name+`" is missing`)
	}
	write(t, moved, "suite/more.hcl", nil)
	verify(moved, 1, `"suite/more.hcl" was added`)

	_, stranger := keys(t)
	command(t, 1, "another key signed it", "preflight", "verify", dir, "--key", stranger)
	envelope := must(os.ReadFile(filepath.Join(dir, "attestation.json")))
	for says, data := range map[string][]byte{
		"signature does not match": bytes.Replace(envelope, []byte(`"payload":"ey`), []byte(`"payload":"fy`), 1),
		"is damaged":               envelope[:40],
		"holds no signature":       []byte("{}"),
	} {
		write(t, dir, "attestation.json", data)
		verify(dir, 1, says)
	}
}

func TestSignVouchesOnlyForWhatTheEvidenceGives(t *testing.T) {
	t.Parallel()
	private, public := keys(t)
	dir := run(t, 1, "--var", "exit=1")
	honest := must(os.ReadFile(filepath.Join(dir, "report.json")))
	runner := must(must(record.Open(dir)).Resume())
	command(t, 2, "another Preflight is running", "preflight", "sign", dir, "--key", private)
	must(0, runner.Close())

	path := write(t, dir, "report.json", bytes.ReplaceAll(honest, []byte(`"verdict": "failed"`), []byte(`"verdict": "passed"`)))
	command(t, 0, "verdict failed", "preflight", "sign", dir, "--key", private)
	if !bytes.Equal(must(os.ReadFile(path)), honest) {
		t.Error("the doctored report was kept")
	}
	signOff(t, dir, record.SignOff{Decision: "approved", Override: true})
	out := command(t, 1, `"signoff.json" was added`, "preflight", "verify", dir, "--key", public, "--require-passed", "--allow-override")
	if !strings.Contains(out, "the verdict is failed") {
		t.Errorf("an override that was not signed counted:\n%s", out)
	}
}

func TestRequirements(t *testing.T) {
	t.Parallel()
	private, public := keys(t)
	passed, failed := run(t, 0), run(t, 1, "--var", "exit=1")
	filtered := run(t, 1, "--var", "exit=1", "--only", "s[n=1]")
	approved, override := &record.SignOff{Decision: "approved"}, &record.SignOff{Decision: "approved", Override: true}
	for _, c := range []struct {
		dir     string
		signOff *record.SignOff
		flags   string
		exit    int
		says    string
	}{
		{passed, nil, "--require-passed", 0, "passed, complete"},
		{passed, nil, "--require-signoff", 1, "no sign-off"},
		{passed, approved, "--require-passed --require-signoff", 0, "approved"},
		{passed, &record.SignOff{Decision: "rejected"}, "--require-signoff", 1, "rejected"},
		{passed, &record.SignOff{Decision: "approved", Digest: "sha256:0"}, "--require-signoff", 1, "no sign-off"},
		{passed, &record.SignOff{Decision: "rejected"}, "--require-passed", 1, "rejected"},
		{passed, &record.SignOff{Decision: "rejected"}, "", 0, "rejected"},
		{passed, &record.SignOff{Decision: "expired"}, "--require-passed", 0, "expired"},
		{filtered, override, "--require-signoff --allow-override", 1, "not complete"},
		{failed, nil, "", 0, "verdict failed"},
		{failed, nil, "--require-passed --allow-override", 1, "not passed"},
		{failed, override, "--require-passed", 1, "only with --allow-override"},
		{failed, override, "--require-signoff", 1, "only with --allow-override"},
		{failed, override, "--require-passed --require-signoff --allow-override", 0, "as an override"},
		{failed, &record.SignOff{Decision: "rejected", Override: true}, "--require-passed --allow-override", 1, "not passed"},
		{filtered, override, "--require-passed --allow-override", 1, "not complete"},
		{run(t, 0, "--only", "s[n=1]"), nil, "--require-passed", 1, "not complete"},
		{passed, nil, "--commit 0123456", 1, "commit"},
		{passed, nil, "--commit=", 2, "hex digits"},
		{passed, nil, "--allow-override", 2, "nothing alone"},
	} {
		dir := clone(t, c.dir)
		if c.signOff != nil {
			signOff(t, dir, *c.signOff)
		}
		command(t, 0, "Signed", "preflight", "sign", dir, "--key", private)
		command(t, c.exit, c.says, append([]string{"preflight", "verify", dir, "--key", public}, strings.Fields(c.flags)...)...)
	}
}

func TestCommit(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	private, public := keys(t)
	checkout := testkit.Suite(t, strings.Replace(suite, `["puppet"]`, `["sh", "agent.sh"]`, 1))
	write(t, checkout, "agent.sh", nil)
	git := func(args ...string) string {
		return strings.TrimSpace(command(t, 0, "", append([]string{"git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...))
	}
	git("init")
	git("add", ".")
	git("commit", "-m", "First")
	head := git("rev-parse", "HEAD")
	check := func(commit string, exit int, says string) {
		t.Helper()
		dir := testkit.Start(t, checkout, nil).Wait(0).Out
		command(t, 0, "Signed", "preflight", "sign", dir, "--key", private)
		command(t, exit, says, "preflight", "verify", dir, "--key", public, "--commit", commit)
	}
	check(head, 0, "Verified")
	check(head[:12], 0, "Verified")
	check(strings.Repeat("0", 40), 1, head)
	write(t, checkout, "patch.py", nil)
	check(head, 1, "uncommitted changes")

	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer service.Close()
	write(t, checkout, "suite.hcl", []byte(strings.Replace(suite, `command = ["puppet"]`, `url = "`+service.URL+`"`, 1)))
	git("add", ".")
	git("commit", "-m", "Second")
	check(git("rev-parse", "HEAD"), 1, "already running")
}

func TestWrongKeys(t *testing.T) {
	t.Parallel()
	private, public := keys(t)
	dir, curve := run(t, 0), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	for _, c := range [][3]string{
		{"sign", public, "needs the private half"},
		{"verify", private, "is a private key"},
		{"sign", pemFile(t, "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(curve))), "not an Ed25519 key"},
		{"verify", pemFile(t, "PUBLIC KEY", must(x509.MarshalPKIXPublicKey(curve.Public()))), "not an Ed25519 key"},
		{"sign", pemFile(t, "ENCRYPTED PRIVATE KEY", []byte("x")), "is encrypted"},
		{"sign", pemFile(t, "OPENSSH PRIVATE KEY", []byte("x")), "OPENSSH"},
		{"sign", filepath.Join(dir, "run.json"), "not a PEM key"},
		{"sign", write(t, t.TempDir(), "big", make([]byte, 1<<17)), "over the limit"},
		{"verify", "", "--key"},
	} {
		command(t, 2, c[2], "preflight", c[0], dir, "--key", c[1])
	}
}
