//go:build integration

package attest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestIntegrationOpenSSLAndSecuresystemslib(t *testing.T) {
	if _, err := os.Stat("testdata/.venv/installed"); err != nil {
		t.Fatalf("%v; run these tests with make integration", err)
	}
	openssl, dir := testkit.Need(t, "openssl"), run(t, 0)
	pair := func(options ...string) (private, public string) {
		private, public = filepath.Join(t.TempDir(), "key.pem"), filepath.Join(t.TempDir(), "public.pem")
		command(t, 0, "", append([]string{openssl, "genpkey", "-out", private, "-algorithm"}, options...)...)
		command(t, 0, "", openssl, "pkey", "-in", private, "-passin", "pass:test", "-pubout", "-out", public)
		return private, public
	}
	for _, algorithm := range []string{"rsa", "ed448", "x25519"} {
		private, public := pair(algorithm)
		command(t, 2, "not an Ed25519 key", "preflight", "sign", dir, "--key", private)
		command(t, 2, "not an Ed25519 key", "preflight", "verify", dir, "--key", public)
	}
	encrypted, stranger := pair("ed25519", "-aes256", "-pass", "pass:test")
	command(t, 2, "is encrypted", "preflight", "sign", dir, "--key", encrypted)

	private, public := pair("ed25519")
	command(t, 0, "Signed", "preflight", "sign", dir, "--key", private)
	command(t, 0, "Verified", "preflight", "verify", dir, "--key", public, "--require-passed")
	const python, script = "testdata/.venv/bin/python", "testdata/verify.py"
	command(t, 0, "https://in-toto.io/Statement/v1 passed", python, script, dir, public)
	command(t, 1, "VerificationError", python, script, dir, stranger)
	write(t, dir, "report.md", nil)
	command(t, 1, "report.md changed", python, script, dir, public)
}
