package firstuse_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	untidy = "locals {\na=\"é\"   # why\n  long = <<END\n  kept   as is\nEND\n}\n"
	tidy   = "locals {\n  a    = \"é\" # why\n  long = <<END\n  kept   as is\nEND\n}\n"
)

func TestFmtKeepsHowAFileWasSaved(t *testing.T) {
	u := newUser(t)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text))
			u.must(err)
			return encoded
		}
	}
	forms := map[string]func(string) string{
		"plain.hcl": strings.Clone, "crlf.hcl": crlf, "le.hcl": utf16(unicode.LittleEndian), "be.hcl": utf16(unicode.BigEndian),
		"bom.hcl": func(text string) string { return "\ufeff" + crlf(text) },
	}
	holds := func(text string) {
		t.Helper()
		for name, save := range forms {
			if got := u.read(name); got != save(text) {
				t.Errorf("%s holds %q", name, got)
			}
		}
	}
	for name, save := range forms {
		u.write(name, save(untidy))
	}
	u.must(os.Chmod(filepath.Join(u.dir, "plain.hcl"), 0o640))
	u.sees(u.run(1, "fmt", "--check"), "plain.hcl", "le.hcl", "5 files would change")
	holds(untidy)
	u.sees(u.run(0, "fmt"), "crlf.hcl")
	holds(tidy)
	u.doesNotSee(u.run(0, "fmt", "--check"), ".hcl")
	if info, err := os.Stat(filepath.Join(u.dir, "plain.hcl")); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the mode was not kept: %v, %v", info, err)
	}
}

func TestFmtLeavesWhatItCannotRead(t *testing.T) {
	u := newUser(t)
	u.sees(u.run(2, "fmt"), "no *.hcl file")
	bad := map[string]string{"syntax.hcl": "a=1\nb = {\n", "latin.hcl": "a=\"\xe9\"\n", "marked.hcl": "\ufeffa=\"\xe9\"\n"}
	for name, text := range bad {
		u.write(name, text)
	}
	u.write("shared/real", untidy)
	u.must(os.Symlink("shared/real", filepath.Join(u.dir, "z.hcl")))
	u.sees(u.run(2, "fmt"), "syntax.hcl:", "latin.hcl", "marked.hcl", "left 3 files alone")
	for name, text := range bad {
		if u.read(name) != text {
			t.Errorf("%s changed", name)
		}
	}
	if u.read("shared/real") != tidy {
		t.Error("the file behind the link was not formatted")
	}
}
