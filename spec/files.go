package spec

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 32 << 20

// ReadText reads a file as people save it: with or without a BOM, with LF or CRLF.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxFileSize:
		return "", fmt.Errorf("%s is over the limit of %d MiB", path, maxFileSize>>20)
	case !utf8.Valid(data) || slices.Contains(data, 0):
		return "", fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}

// parseSuite returns the blocks of all the suite's files as one body.
func (l *loader) parseSuite(path string, varFiles []string) *hclsyntax.Body {
	dir, files, err := suiteFiles(path, varFiles)
	if err == nil && l.copied == "" {
		l.suite.Dir, err = filepath.Abs(dir)
	}
	if err != nil {
		l.failNowhere("cannot read the suite", "%s", err)
		return nil
	}
	all := &hclsyntax.Body{}
	for _, file := range files {
		body := l.parseFile(file)
		if body == nil {
			continue
		}
		fmt.Fprintf(l.digest, "%q %d\n%s", filepath.Base(file), len(l.sources[file]), l.sources[file])
		l.suite.Files[filepath.Base(file)] = strings.TrimSuffix(string(l.sources[file]), "\n")
		all.Blocks = append(all.Blocks, body.Blocks...)
		for name, attr := range body.Attributes {
			l.fail(attr.NameRange, fmt.Sprintf("%s is outside any block", name),
				"A suite holds only blocks. A file of variables is given with --var-file, and is best named *.vars.")
		}
	}
	return all
}

func suiteFiles(path string, varFiles []string) (dir string, files []string, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil, fmt.Errorf("%s does not exist; name a folder of *.hcl files, or one file", path)
	} else if err != nil {
		return "", nil, err
	} else if !info.IsDir() {
		return filepath.Dir(path), []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		name, file := entry.Name(), filepath.Join(path, entry.Name())
		isVarFile := slices.ContainsFunc(varFiles, func(other string) bool { return sameFile(file, other) })
		// Editors leave hidden twins of the files that they have open.
		if strings.EqualFold(filepath.Ext(name), ".hcl") && !entry.IsDir() && !strings.HasPrefix(name, ".") && !isVarFile {
			files = append(files, file)
		}
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no *.hcl file; name the suite's folder", path)
	}
	return path, files, err
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

func (l *loader) readSource(path string) []byte {
	text, err := ReadText(path)
	if err != nil {
		l.failNowhere("cannot read "+path, "%s", err)
		return nil
	}
	l.sources[path] = []byte(text + "\n") // a heredoc cannot end a file without one
	return l.sources[path]
}

func (l *loader) parseFile(path string) *hclsyntax.Body {
	text := l.readSource(path)
	if text == nil {
		return nil
	}
	file, diags := hclsyntax.ParseConfig(text, path, hcl.InitialPos)
	if l.diags = append(l.diags, diags...); diags.HasErrors() && !l.lenient {
		return nil
	}
	return file.Body.(*hclsyntax.Body)
}

// checkKeys reports a key that is written twice in one object, of which HCL would silently keep the last.
func (l *loader) checkKeys(body *hclsyntax.Body) {
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		object, ok := node.(*hclsyntax.ObjectConsExpr)
		if !ok {
			return nil
		}
		seen := make(map[string]bool, len(object.Items))
		for _, item := range object.Items {
			key, diags := item.KeyExpr.Value(nil)
			if diags.HasErrors() || key.Type() != cty.String || key.IsNull() || !key.IsKnown() {
				continue
			}
			if seen[key.AsString()] {
				l.fail(item.KeyExpr.Range(), fmt.Sprintf("duplicate key %q", key.AsString()), "Only one of its values could count. Remove the other.")
			}
			seen[key.AsString()] = true
		}
		return nil
	})
}

// inSuite resolves a path that the suite wrote.
func (l *loader) inSuite(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.suite.Dir, path)
}

// CopiedAs returns the place of one of a suite's Files in a copy of the suite.
// A file from above the suite's folder must not land above the copy's.
func CopiedAs(path string) string { return strings.ReplaceAll(path, "../", "_up/") }

func (l *loader) fromSuite(path string) string {
	if relative, err := filepath.Rel(l.suite.Dir, path); err == nil {
		return filepath.ToSlash(relative)
	}
	return filepath.Base(path)
}

// listedFiles expands an agent's files, which are globs from its dir.
func listedFiles(b *block) (files []string) {
	for _, glob := range b.texts("files") {
		pattern := glob
		if !filepath.IsAbs(glob) {
			pattern = filepath.Join(b.inSuite(b.text("dir")), glob)
		}
		matches, _ := filepath.Glob(pattern)
		matches = slices.DeleteFunc(matches, func(path string) bool { info, err := os.Stat(path); return err != nil || info.IsDir() })
		if len(matches) == 0 {
			b.fail(b.placeOf("files", glob), fmt.Sprintf("%q matches no file", glob), `List the files that shape the agent, from its dir, as in ["prompts/*.md"].`)
		}
		for _, path := range matches {
			files = append(files, b.fromSuite(path))
		}
	}
	return files
}

// readData reads a file for file(), and makes it part of the suite's digest.
func (l *loader) readData(path string) (string, error) {
	text, ok := l.read[path]
	if !ok {
		var err error
		from := l.inSuite(path)
		if l.copied != "" {
			from = filepath.Join(l.copied, CopiedAs(l.fromSuite(from)))
		}
		if text, err = ReadText(from); err != nil {
			return "", err
		}
		l.read[path], l.suite.Files[l.fromSuite(l.inSuite(path))] = text, text
		fmt.Fprintf(l.digest, "%d\n%s", len(text), text)
	}
	return text, nil
}
