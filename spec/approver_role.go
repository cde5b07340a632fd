package spec

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// An ApproverRole is a set of people who may decide.
type ApproverRole struct {
	Name        string
	SlackUsers  []string
	SlackEmails []string
	SlackGroups []string
	// PublicKeys may sign a run off. They are by their holders' names, as [EncodePublicKey] writes them.
	PublicKeys map[string]string
	// Channel is where this role is asked, in place of the slack block's.
	Channel string
	Source  Source
}

// OnlyKeys reports whether the role has keys, and nobody in Slack.
func (r *ApproverRole) OnlyKeys() bool {
	return len(r.PublicKeys) > 0 && len(r.SlackUsers)+len(r.SlackEmails)+len(r.SlackGroups) == 0
}

// EncodePublicKey returns the middle line of the key's PEM file.
func EncodePublicKey(key ed25519.PublicKey) string {
	der, _ := x509.MarshalPKIXPublicKey(key) // fails only for an unknown type of key
	return base64.StdEncoding.EncodeToString(der)
}

// ParsePublicKey reads an Ed25519 key from the text of its PEM file, or from the middle line alone.
func ParsePublicKey(text string) (ed25519.PublicKey, error) {
	der, _ := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if block, _ := pem.Decode([]byte(strings.TrimSpace(text))); block != nil {
		der = block.Bytes
	}
	if _, err := x509.ParsePKCS8PrivateKey(der); err == nil || strings.Contains(text, "PRIVATE KEY") {
		return nil, errors.New("is a private key")
	}
	parsed, _ := x509.ParsePKIXPublicKey(der)
	key, ok := parsed.(ed25519.PublicKey)
	if !ok {
		return nil, errors.New("is not an Ed25519 public key")
	}
	return key, nil
}

func decodeApproverRole(b *block) {
	b.text("description")
	b.suite.Roles = append(b.suite.Roles, &ApproverRole{
		Name:        b.name(),
		SlackUsers:  b.texts("slack_users"),
		SlackEmails: b.texts("slack_emails"),
		SlackGroups: b.texts("slack_groups"),
		PublicKeys:  decodePublicKeys(b),
		Channel:     b.text("channel"),
		Source:      b.source(),
	})
}

func decodePublicKeys(b *block) map[string]string {
	const fix = "Give the middle line of what this prints: openssl pkey -in key.pem -pubout"
	value, ok := b.typed("public_keys", cty.Map(cty.String), `{ name = "MCowBQYDK2VwAyEA…" }`)
	if !ok {
		return nil
	}
	keys, written := map[string]string{}, value.AsValueMap()
	for _, holder := range sortedKeys(written) {
		text := ""
		if !written[holder].IsNull() {
			text = written[holder].AsString()
		}
		key, err := ParsePublicKey(text)
		if err == nil {
			keys[holder] = EncodePublicKey(key)
			continue
		}
		// The key's own line is never quoted, since a key that is wrong may be someone's secret.
		summary := fmt.Sprintf("the key of %q in %s %v", holder, b, err)
		if header := b.syntax.DefRange(); header.Start.Line < b.place("public_keys").Start.Line {
			b.fail(header, summary, fix)
		} else {
			b.failNowhere(fmt.Sprintf("%s:%d: %s", header.Filename, header.Start.Line, summary), fix)
		}
	}
	return keys
}

// voters counts who may vote in some roles. A key and a Slack account may be one person's, so the two never add up.
type voters struct {
	people, keys int
	groups       bool // of a size that only Slack knows
}

func countVoters(roles []*ApproverRole) voters {
	people, keys, groups := map[string]bool{}, map[string]bool{}, false
	for _, role := range roles {
		groups = groups || len(role.SlackGroups) > 0
		for _, person := range slices.Concat(role.SlackUsers, role.SlackEmails) {
			people[person] = true
		}
		for _, key := range role.PublicKeys {
			keys[key] = true
		}
	}
	return voters{len(people), len(keys), groups}
}

// decodeRoles reads who decides, and how many of them must.
func decodeRoles(b *block) (roles []*ApproverRole, quorum int) {
	quorum = b.count("quorum", 1, 1, 100)
	var declared []string
	for _, role := range b.suite.Roles {
		declared = append(declared, role.Name)
	}
	for _, name := range b.someOf("approval_roles", "approver role", declared) {
		roles = append(roles, b.suite.Roles[slices.Index(declared, name)])
	}
	return roles, quorum
}

// checkQuorum reports a quorum that is more than the voters, if there are any.
func checkQuorum(b *block, quorum int, v voters) {
	most := max(v.people, v.keys)
	if v.groups || most == 0 || quorum <= most {
		return
	}
	listed := fmt.Sprintf("only %d", most)
	if v.people > 0 && v.keys > 0 {
		listed = fmt.Sprintf("%d in Slack and %d by key, which do not add up, as one person may have both", v.people, v.keys)
	}
	b.fail(b.place("quorum"), fmt.Sprintf("a quorum of %d can never be reached", quorum), "Its roles list %s. Lower the quorum, or add people.", listed)
}

func checkPolicyRoles(b *block, policy *Policy) {
	for _, role := range policy.Roles {
		if role.OnlyKeys() {
			b.fail(b.placeOf("approval_roles", role.Name), fmt.Sprintf("the role %q has only keys, which cannot decide a call during a run", role.Name),
				"Keys sign off a finished run. Add Slack people to the role, or take it out of this policy, which a script or the terminal then decides.")
		}
	}
	inSlack := countVoters(policy.Roles)
	inSlack.keys = 0
	checkQuorum(b, policy.Quorum, inSlack)
}
