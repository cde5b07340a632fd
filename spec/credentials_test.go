package spec

import (
	"slices"
	"strings"
	"testing"
)

func TestCredentialsAreToldFromSettings(t *testing.T) {
	const pem = "-----BEGIN PRIVATE KEY-----\nZmFrZQ==\n-----END PRIVATE KEY-----"
	whole := []string{
		"OPENAI_API_KEY=fake-0123", "PGPASSWORD=correcthorse", "DB_PASS=correct horse", "github_token=fakefakefake", "API_KEY_STAGING=fake0123456789abcdef",
		"LLM=sk-fake-0123456789abcdefghij", "SESSION=eyJmYWtl.ZmFrZQ.ZmFrZQ", "AWS_SECRET_ACCESS_KEY=/Fake0123456789Fake0123456789Fake0123456", "SIGNER=" + pem,
	}
	none := []string{
		"PATH=/usr/bin:/opt/sk-learn-experiments-2024/bin", "HOME=/home/someone", "PWD=/home/someone", "SSH_KEY=~/.ssh/id_ed25519", "SIGNING_KEY=keys/signing.pem",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/account.json", "SSH_AUTH_SOCK=/tmp/ssh-1234567890/agent.1", "API_KEY=test", "API_KEY=", "API_KEY=not-needed",
		"TOKENIZERS_PARALLELISM=false", "MAX_TOKENS=10000000", "TOKEN_BUDGET=10000000", "AUTH_MODE=client_credentials", "TOKEN_URL=https://id.shop.test/oauth2/token",
		"KEY_VAULT_NAME=shop-production-2024", "PARTITION_KEY=customer_id", "STRIPE_PUBLISHABLE_KEY=pk_test_0123456789abcdef", "MONKEY=capuchin-1",
		"DATABASE_URL=postgres://app@db:5432/shop?sslmode=verify-full", "MODEL=claude-fake-4-20250101", "POSTGRES_PASSWORD=postgres",
	}
	want := map[string][]string{
		"DATABASE_URL=postgres://app:fakepw12345@db:5432/x":       {"fakepw12345"},
		"DATABASE_URL=postgres://app:fake%40pw123@db/x":           {"fake@pw123", "fake%40pw123"},
		"DATABASE_URL=postgres://postgres:postgres@db/x":          {"postgres:postgres@"},
		"FEED=https://feed.shop.test/?page=1&api_key=fake0123456": {"fake0123456"},
		"DSN=Server=db;Password=fakepw12345;":                     {"fakepw12345"},
		"HEADER=Bearer fake0123456789abcdef":                      {"fake0123456789abcdef"},
	}
	want[`ACCOUNT={"private_key": "`+strings.ReplaceAll(pem, "\n", `\n`)+`"}`] = []string{pem}
	for _, entry := range whole {
		_, value, _ := strings.Cut(entry, "=")
		want[entry] = []string{value}
	}
	for _, entry := range none {
		want[entry] = nil
	}
	for entry, secrets := range want {
		name, value, _ := strings.Cut(entry, "=")
		if got := credentialsIn(name, value); !slices.Equal(got, secrets) {
			t.Errorf("%s: got %q, want %q", entry, got, secrets)
		}
	}
}
