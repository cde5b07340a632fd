package terminal

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		`plain "é" 予約 👩‍💻 \n`:   `plain "é" 予約 👩‍💻 \n`,
		"\x1b[2J\r\n\x7f\u009b": `\x1b[2J\r\n\x7f\u009b`,
		"a\u202eb\u200b\xff\tc": `a\u202eb\u200b\xff  c`,
	} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestBashReadsCommandsBack(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	words := []string{"a=1", "s[a=1,b=x]", "it's", "", "*", "~", "#", "$HOME `pwd` \\", "{a,b}", "tab\t1'\\n\n\x1b\u202e", "é"}
	command := shell(append([]string{"printf", `%s\0`}, words...)...)
	out, err := exec.Command(bash, "-c", Clean(command)).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("%s gave %q, %v", command, got, err)
	}
}
