package limits_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestCasesAsSpreadsheetsSaveThem(t *testing.T) {
	t.Parallel()
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("name\tn\r\nZoë\t1,5\r\n")
	const read = "s[a=Zoë 1,5]"
	for text, says := range map[string]string{
		"\ufeffname,n\r\nZoë,\"1,5\"\r\n,\r\n": read, "name;n\rZoë;1,5\r": read, "sep=;\r\nname;n\r\nZoë;1,5": read, utf16: read,
		"name;n\r\nZo\xeb;1,5":         "line 2 is in another encoding, such as Windows-1252",
		utf16[2:]:                      "UTF-16",
		"Cases\nname,n\nZoë,\"1,5\"\n": "no title above it",
	} {
		exit := map[bool]int{true: 0, false: 2}[says == read]
		dir := save(t, setting(`matrix = { a = [for row in csvdecode(file("data")) : "${row.name} ${row.n}"] }`, text))
		testkit.Contains(t, testkit.Preflight(t, exit, nil, "list", dir), says)
	}
}

func TestSuitesVariablesAndTracesWithAnyLineEnd(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"\r\n", "\r"} {
		all := setting("matrix = { a = [trimspace(var.v)] }", "").with("a.vars", "# a comment\nv = <<T\nset\nT").
			with("trace", "[\n{\"tool\": \"a\"},\n{\"tool\": \"b\", \"error\": \"timeout\"}\n]\n")
		all["suite.hcl"] += `variable "v" { default = "unset" }`
		for name, text := range all {
			all[name] = "\ufeff" + strings.ReplaceAll(text, "\n", end)
		}
		dir := save(t, all)
		testkit.Contains(t, testkit.Preflight(t, 0, nil, "list", dir, "--var-file", filepath.Join(dir, "a.vars")), "s[a=set]")
		testkit.Contains(t, testkit.Preflight(t, 0, nil, "import", filepath.Join(dir, "trace")), `fault "timeout"`)
	}
	testkit.Contains(t, testkit.Preflight(t, 2, nil, "validate", save(t, setting("input = <<T \nx\nT", ""))), "suite.hcl:4", "a space after this heredoc's marker")
}
