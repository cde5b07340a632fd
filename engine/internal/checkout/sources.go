package checkout

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

// Without git to say what belongs to an agent, a file's name tells its sources from the logs and data that it writes.
var (
	codeExtensions   = strings.Fields(".py .pyz .js .mjs .cjs .jsx .ts .mts .cts .tsx .go .rs .java .kt .jar .cs .dll .rb .php .pl .ex .exs .swift .c .cc .cpp .h .lua .r .sh .bash .ps1 .bat .cmd .wasm")
	configExtensions = strings.Fields(".md .yaml .yml .toml .ini .j2 .jinja .tmpl")
	builtFolders     = strings.Fields("__pycache__ node_modules dist build target obj")
)

// mostEntries bounds the walk of a folder that holds far more than an agent, such as a home folder.
const mostEntries = 20_000

func isCode(name string) bool {
	return slices.Contains(codeExtensions, strings.ToLower(filepath.Ext(name)))
}

// isSource reports whether the file at that path from root looks like code, a prompt or settings.
func isSource(root, name string) bool {
	name, extension := filepath.ToSlash(name), strings.ToLower(filepath.Ext(name))
	if stem, ok := strings.CutSuffix(name, ".js"); ok && isFile(filepath.Join(root, stem+".ts")) {
		return false // a build writes it
	}
	lower := strings.ToLower(name)
	named := (extension == ".txt" || extension == ".json") && (strings.Contains(lower, "prompt") || strings.Contains(lower, "config"))
	return named || isCode(name) || slices.Contains(configExtensions, extension)
}

// sourcesUnder returns the sources in a folder, by their paths from it.
func sourcesUnder(root string) (names []string) {
	seen, runs := 0, record.RunFiles{}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch seen++; {
		case entry == nil || seen > mostEntries:
			return fs.SkipAll
		case name == ".":
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(builtFolders, entry.Name()) || isInstalled(filepath.Join(root, name))):
			return fs.SkipDir
		case isSource(root, name) && isFile(filepath.Join(root, name)) && !runs.Has(root, name):
			names = append(names, name)
		}
		return nil
	})
	return names
}

// isInstalled reports whether the folder is a Python virtual environment.
func isInstalled(dir string) bool { return isFile(filepath.Join(dir, "pyvenv.cfg")) }

// isProgram reports whether there is a script or an executable at the path.
func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && (isCode(path) || filepath.Ext(path) == "" && info.Mode()&0o111 != 0)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// realPath follows links, as far as the path exists.
func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

func within(root, path string) bool {
	relative, err := filepath.Rel(root, path)
	return root != "" && err == nil && filepath.IsLocal(relative)
}
