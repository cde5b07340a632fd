package record

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
)

const secret = `sk/live+4f 9c"2e?7a1b8d~>>`

func spellings() map[string]string {
	quoted, _ := json.Marshal(secret)
	var everyByte strings.Builder
	for _, b := range []byte(secret) {
		fmt.Fprintf(&everyByte, "%%%02x", b)
	}
	long := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", 50) + secret))
	all := map[string]string{
		"plain": secret, "json": string(quoted), "query": url.QueryEscape(secret), "path": url.PathEscape(secret),
		"every byte": everyByte.String(), "wrapped": long[:76] + "\r\n" + long[76:], "base64 in a URL": url.QueryEscape(long),
	}
	for _, before := range []string{"", "a", "ab", "user:"} {
		all["base64 after "+before] = base64.StdEncoding.EncodeToString([]byte(before + secret + "!"))
		all["base64url after "+before] = base64.RawURLEncoding.EncodeToString([]byte(before + secret))
	}
	return all
}

func TestEverySpellingIsFoundHoweverItIsCut(t *testing.T) {
	r := NewRedactor(map[string]string{"KEY": secret})
	for name, spelling := range spellings() {
		for _, lead := range []int{0, 8*r.reach - 200, 8*r.reach - 10, 7 * r.reach} {
			text := strings.Repeat(".", lead) + spelling + strings.Repeat(".", 3000)
			var out bytes.Buffer
			stream := r.Stream(&out)
			for _, b := range []byte(text) {
				_, _ = stream.Write([]byte{b})
			}
			_ = stream.Close()
			if len(stream.Leaks()) != 1 || out.String() != r.String(text) || strings.Count(out.String(), "[redacted:KEY]") != 1 || len(r.Leaks(out.String())) > 0 {
				t.Errorf("%s after %d: leaks %v in %q", name, lead, stream.Leaks(), strings.Trim(out.String(), "."))
			}
		}
	}
}

func TestOtherTextIsLeftAlone(t *testing.T) {
	r := NewRedactor(map[string]string{"KEY": secret})
	for _, text := range []string{secret[:len(secret)-1], base64.StdEncoding.EncodeToString([]byte(secret[3:])), "100% \\n %zz %4", ""} {
		if got := r.String(text); got != text || len(r.Leaks(text)) > 0 {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestStructRedactsEveryFieldButNotItsSource(t *testing.T) {
	r := NewRedactor(map[string]string{"KEY": secret, "WORD": "passed", "PIN": "123456"})
	shared := []any{map[string]any{secret: secret}}
	trial := &Trial{
		Input: shared, Tables: []Table{{Before: shared}}, Result: Result{Verdict: Passed},
		Calls:  []Call{{Args: map[string]any{"pin": 123456.0}, Actual: &Answer{Message: secret}}},
		Parked: []Trial{{Processes: []Process{{Stderr: Output{Tail: secret}}}}},
	}
	r.Struct(trial)
	stored, _ := json.Marshal(trial)
	if strings.Contains(string(stored), "7a1b8d") || strings.Contains(string(stored), "123456") || trial.Verdict != Passed {
		t.Errorf("stored %s", stored)
	}
	if shared[0].(map[string]any)[secret] != secret {
		t.Error("redaction changed a value that the suite shares")
	}
}

func TestNoPieceOfASecretIsLeftAtACut(t *testing.T) {
	r := NewRedactor(map[string]string{"KEY": secret})
	for name, spelling := range map[string]string{"plain": secret, "every byte": spellings()["every byte"]} {
		text := []byte(strings.Repeat(spelling+"#", 200))
		for cut := len(text) / 2; cut <= len(text)/2+len(spelling); cut++ {
			head, tail := r.TrimCut(text[:cut], text[cut:])
			left := strings.ReplaceAll(r.String(string(head))+r.String(string(tail)), "[redacted:KEY]", "")
			if len(head) == 0 || len(tail) == 0 || strings.Trim(left, "#") != "" {
				t.Errorf("%s, cut at %d: %q is left", name, cut, left)
			}
		}
	}
}

func TestAShortSensitiveNumberIsRedactedWhereItStandsAlone(t *testing.T) {
	r := NewRedactor(map[string]string{"var.pin": "2026"})
	for text, hidden := range map[string]bool{"2026": true, "code2026.": true, "pin%3D%202026": true, "20261229": false, "sha256:09af3c2026be41d7aa": false} {
		if got := r.String(text); (got != text) != hidden {
			t.Errorf("%q became %q", text, got)
		}
	}
	want := "a = \"[redacted:var.pin]\"\nb = [\"\\\" [redacted:var.pin]\", \"[redacted:var.pin]\"]"
	if got := r.Source("a = -2026\nb = [\"\\\" 2026\", 2026]"); got != want {
		t.Errorf("the suite's copy is %s", got)
	}
}
