package spec

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// minCredentialLength is more than MinSecretLength, since nobody declared that these values are secret.
const minCredentialLength = 8

var (
	credentialWord = regexp.MustCompile(`^(KEYS?|PASS|PWD|PAT|AUTH|AUTHORIZATION|BEARER|JWT|COOKIE|CREDENTIALS?|CREDS)$|` +
		`(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|(API|ACCESS|ACCOUNT|SECRET|PRIVATE|LICENSE|MASTER)KEY)$`)
	// These name something that is no credential, as in STRIPE_PUBLISHABLE_KEY, PARTITION_KEY and TOKEN_URL.
	publicName = regexp.MustCompile(`(^|_)(PUBLIC|PUBLISHABLE)_|` +
		`(^|_)(PARTITION|SORT|PRIMARY|FOREIGN|CACHE|IDEMPOTENCY|PROJECT|ISSUE|OBJECT|S3)_KEYS?$|(^|_)(MAX|EOS|BOS|PAD|STOP)_TOKEN$|` +
		`_(ID|NAME|USER|USERNAME|ARN|URL|URI|ENDPOINT|HOST|DOMAIN|ISSUER|AUDIENCE|FILE|PATH|DIR|SOCK|PREFIX|VERSION|MODEL)$`)

	vendorKey = regexp.MustCompile(`^((sk|xai|pplx|glpat|xox[a-z]|xapp)-[\w-]{16,}|([sr]k_(live|test)|gh[pousr]|github_pat|hf|gsk|npm|whsec)_\w{16,}|` +
		`A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|eyJ[\w-]+\.[\w-]+\.[\w-]+|https://hooks\.slack\.com/services/\S+)$`)
	privateKey  = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.+?-----END [A-Z ]*PRIVATE KEY-----`)
	authScheme  = regexp.MustCompile(`(?i)^(bearer|basic) +`)
	urlPassword = regexp.MustCompile(`://([^\s:/@]*):([^\s/]+)@`)
	assignment  = regexp.MustCompile(`([\w-]+)=([^\s&;,]+)`)

	filePath    = regexp.MustCompile(`^(~|\.\.?|[A-Za-z]:)?[/\\]|^\S+\.(json|pem|key|p8|p12|pfx|crt|txt|ya?ml|env)$`)
	longBase64  = regexp.MustCompile(`^[A-Za-z0-9+/]{40,}=*$`)
	placeholder = regexp.MustCompile(`(?i)^(postgres|password|changeme|placeholder|anonymous|disabled|required|optional|lm-studio|not[-_ ]?(needed|used|required))$`)
)

// PassedSecrets returns the credentials among the variables that pass_env hands on, by the variables' names.
func (s *Suite) PassedSecrets(getenv func(string) string) map[string]string {
	var names []string
	for _, agent := range s.Agents {
		names = append(names, agent.PassEnv...)
	}
	for _, upstream := range s.Upstreams {
		if upstream.Program != nil {
			names = append(names, upstream.Program.PassEnv...)
		}
	}
	secrets := map[string]string{}
	for _, name := range names {
		for i, value := range credentialsIn(name, strings.TrimSpace(getenv(name))) {
			if i == 0 {
				secrets[name] = value
			} else {
				secrets[fmt.Sprintf("%s#%d", name, i+1)] = value
			}
		}
	}
	return secrets
}

// credentialsIn returns a variable's value if that is a credential, and those inside it, as in a URL or a connection string.
func credentialsIn(name, value string) []string {
	var found []string
	bare := authScheme.ReplaceAllString(value, "")
	if isCredential(name, bare) || bare != value && looksRandom(bare) {
		found = append(found, bare)
	}
	for _, key := range privateKey.FindAllString(value, -1) {
		found = append(found, strings.ReplaceAll(key, `\n`, "\n")) // it may be inside JSON
	}
	for _, match := range urlPassword.FindAllStringSubmatch(value, -1) {
		user, password := match[1], match[2]
		if decoded, _ := url.PathUnescape(password); isCredential("PASSWORD", cmp.Or(decoded, password)) && password != user {
			found = append(found, cmp.Or(decoded, password), password)
		} else {
			found = append(found, user+":"+password+"@") // alone, it would turn up in honest text
		}
	}
	for _, match := range assignment.FindAllStringSubmatch(value, -1) {
		if isCredential(match[1], match[2]) {
			found = append(found, match[2])
		}
	}
	return slices.Compact(found)
}

func isCredential(name, value string) bool {
	// One key in 64 that is written in base64 begins with a slash.
	isPath := filePath.MatchString(value) && (!longBase64.MatchString(value) || !looksRandom(value))
	name = strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	switch words := strings.Split(name, "_"); {
	case vendorKey.MatchString(value):
		return true
	case len(value) < minCredentialLength || isPath || placeholder.MatchString(value) || publicName.MatchString(name):
		return false
	case credentialWord.MatchString(words[len(words)-1]):
		return true
	default: // API_KEY_STAGING may be one, and TOKEN_STRATEGY is not
		return slices.ContainsFunc(words, credentialWord.MatchString) && looksRandom(value)
	}
}

func looksRandom(value string) bool {
	const shortest = 16
	return len(value) >= shortest && strings.ContainsAny(value, "0123456789") && !strings.Contains(value, " ") && !strings.Contains(value, "://")
}
