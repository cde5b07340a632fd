package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/preflight/preflight/"

// layers say what of ours each part may import. The first that holds a package is its own.
var layers = []struct {
	folder  string
	imports []string
}{
	{"spec", []string{"spec"}},
	{"approvals", []string{"approvals", "spec"}},
	{"engine/record", []string{"spec/jsonvalue"}},
	{"engine", []string{"engine", "approvals", "spec"}},
	{"reports", []string{"reports", "engine/record", "approvals", "spec"}},
}

func mayImport(from, imported string) bool {
	within := func(pkg, folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") }
	if within(imported, "go.temporal.io") {
		return within(from, "engine/temporal")
	}
	to, ours := strings.CutPrefix(imported, module)
	if !ours || within(to, "engine/temporal") {
		return !ours
	}
	for _, layer := range layers {
		if within(from, layer.folder) {
			return slices.ContainsFunc(layer.imports, func(folder string) bool { return within(to, folder) })
		}
	}
	return false
}

func TestImportsRunOneWay(t *testing.T) {
	for _, wrong := range [][2]string{
		{"spec", module + "engine"}, {"reports/html", module + "engine"}, {"engine/record", module + "spec"},
		{"engine", module + "reports"}, {"engine/schedule", module + "engine/temporal"}, {"engine", "go.temporal.io/sdk/client"},
	} {
		if mayImport(wrong[0], wrong[1]) {
			t.Errorf("the rules let %s import %s", wrong[0], wrong[1])
		}
	}
	root := filepath.Join("..", "..")
	for _, top := range []string{"spec", "approvals", "engine", "reports"} {
		err := fs.WalkDir(os.DirFS(root), top, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, imported := range file.Imports {
				if !mayImport(path.Dir(name), strings.Trim(imported.Path.Value, `"`)) {
					t.Errorf("%s imports %s; see docs/contributing.md", name, imported.Path.Value)
				}
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}
