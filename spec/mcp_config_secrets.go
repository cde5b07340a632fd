package spec

import (
	"fmt"
	"regexp"
	"strings"
)

// configReference matches ${NAME}, ${env:NAME} and ${NAME:-default}, as MCP clients write them.
var configReference = regexp.MustCompile(`\$\{(?:env:)?(\w+)(:-[^}]*)?\}`)

// ExpandConfig fills in the variables in a text from an mcp_config. One with no value and no default stays as written.
func ExpandConfig(text string, lookup func(name string) string) string {
	return configReference.ReplaceAllStringFunc(text, func(written string) string {
		match := configReference.FindStringSubmatch(written)
		if value := lookup(match[1]); value != "" {
			return value
		} else if fallback, ok := strings.CutPrefix(match[2], ":-"); ok {
			return fallback
		}
		return written
	})
}

type namedValue struct{ name, text string }

// values returns every text of the entry, with the variable, header or flag that it is for.
func (s *MCPServer) values() []namedValue {
	values := []namedValue{{"URL", s.entry.address()}, {"COMMAND", s.entry.Command}, {"DIR", s.entry.Cwd}}
	flag := "ARG"
	for _, arg := range s.entry.Args {
		if header, value, ok := strings.Cut(arg, ":"); ok && flag == "header" {
			flag, arg = header, strings.TrimSpace(value)
		}
		if IsFlag(arg) {
			values, flag = append(values, namedValue{"ARG", arg}), strings.TrimLeft(arg, "-")
		} else {
			values, flag = append(values, namedValue{flag, arg}), "ARG"
		}
		if strings.Contains(flag, "=") {
			flag = "ARG"
		}
	}
	for _, texts := range []map[string]string{asTexts(s.entry.Env), asTexts(s.entry.Headers)} {
		for _, name := range sortedKeys(texts) {
			values = append(values, namedValue{name, texts[name]})
		}
	}
	return values
}

// Secrets returns the credentials that the entry holds or takes from variables, and the names of the variables that it cannot do without.
func (s *MCPServer) Secrets() (secrets []*Secret, needed []string) {
	const anyKey = "a1b2c3d4e5" // for asking whether a name alone makes a credential
	for _, value := range s.values() {
		for _, match := range configReference.FindAllStringSubmatch(value.text, -1) {
			if name := match[1]; isCredential(name, anyKey) && name != "PWD" || isCredential(value.name, anyKey) && authScheme.ReplaceAllString(value.text, "") == match[0] {
				secrets = append(secrets, &Secret{Name: name, FromEnv: name})
				if match[2] == "" {
					needed = append(needed, name)
				}
			}
		}
		for _, found := range credentialsIn(value.name, value.text) {
			if !strings.Contains(found, "${") && len(found) >= MinSecretLength {
				secrets = append(secrets, &Secret{Name: fmt.Sprintf("%s.%s#%d", s.Upstream, value.name, len(secrets)+1), Value: found})
			}
		}
	}
	return secrets, needed
}
