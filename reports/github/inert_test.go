package github

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var command = regexp.MustCompile(`(^|[\r\n])[\s\pZ]*::|##\[`)

func TestNoTextIsACommandHoweverItIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{":", "::", "#", "##[", "[", " ", "\t", "\u00a0", "\n", "\r", "a"})).Draw(t, "pieces")
		var out strings.Builder
		w := Inert(&out)
		for _, piece := range pieces {
			if n, err := w.Write([]byte(piece)); n != len(piece) || err != nil {
				t.Fatal(n, err)
			}
		}
		if command.MatchString(out.String()) {
			t.Fatalf("%q holds a command", out.String())
		}
	})
}

func TestHarmlessTextAndJSONKeepTheirValue(t *testing.T) {
	const harmless = "std::vector at [::1]:80\n: : ## [x] #[y]\n"
	var out strings.Builder
	if _, _ = Inert(&out).Write([]byte(harmless)); out.String() != harmless {
		t.Errorf("it became %q", out.String())
	}
	out.Reset()
	_ = json.NewEncoder(Inert(&out)).Encode("##[error]")
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != "##[error]" {
		t.Errorf("%s reads as %q, %v", out.String(), back, err)
	}
}
