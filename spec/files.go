package spec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileSize  = 32 << 20
	maxSuiteSize = 128 << 20
	maxFiles     = 20_000
)

// ReadText reads a file as people save it: with or without a BOM, with LF, CRLF or CR.
func ReadText(path string) (string, error) {
	data, err := readDecoded(path)
	switch {
	case err != nil:
		return "", err
	case len(data) > maxFileSize:
		return "", fmt.Errorf("%s is over the limit of %d MiB; split it into smaller files", path, maxFileSize>>20)
	}
	text := lineEnds.Replace(string(data))
	if utf8.Valid(data) && !bytes.Contains(data, []byte{0}) {
		return text, nil
	}
	number := 1
	for line := range strings.Lines(text) {
		if strings.Contains(line, "\x00") {
			return "", fmt.Errorf("%s is not UTF-8 text: line %d has a NUL, as UTF-16 and workbooks do; save it as UTF-8 text", path, number)
		} else if !utf8.ValidString(line) {
			break
		}
		number++
	}
	return "", fmt.Errorf(`%s is not UTF-8 text: line %d is in another encoding, such as Windows-1252; save it as UTF-8 (in Excel, "CSV UTF-8")`, path, number)
}

// readDecoded stops one byte past the largest size.
func readDecoded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parseSuite returns the blocks of all the suite's files as one body, except the scenarios, which are parsed later.
func (l *loader) parseSuite(path string, varFiles []string) *hclsyntax.Body {
	for _, file := range varFiles {
		l.taken[realPath(file)] = true
	}
	dir, files, err := l.ownFiles(path)
	if err == nil && l.copied == "" {
		l.suite.Dir, err = filepath.Abs(dir)
	}
	if err != nil {
		l.failNowhere("cannot read the suite", "%s", err)
		return nil
	}
	all := &hclsyntax.Body{}
	for _, file := range files {
		l.parseFile(file, filepath.Base(file), all)
	}
	var patterns, included []string
	suiteBlock := slices.IndexFunc(all.Blocks, func(b *hclsyntax.Block) bool { return b.Type == "suite" })
	if suiteBlock >= 0 && len(l.syntaxErrors) == 0 {
		patterns, included = l.includedFiles(all.Blocks[suiteBlock])
	}
	for _, name := range included {
		file := filepath.Join(dir, name)
		if l.copied != "" {
			file = filepath.Join(dir, CopiedAs(name))
		} else if realPath(file) != realPath(l.inSuite(name)) { // the shell came here through a link
			file = l.inSuite(name)
		}
		if !l.taken[realPath(file)] {
			l.parseFile(file, name, all)
		}
	}
	if l.copied != "" || l.ownFilesOnly || l.diags.HasErrors() || len(l.syntaxErrors) > 0 {
		return all
	}
	if dir != path {
		l.noteOtherFiles(suiteBlock >= 0)
	}
	if len(l.suite.OtherFiles) == 0 { // or the run is partial anyway, and another file may hold the include
		l.refuseStrays(dir, patterns)
	}
	return all
}

// parseFile adds to all the blocks of the file at path, which has that name in the suite.
func (l *loader) parseFile(path, name string, all *hclsyntax.Body) {
	if l.overfull() {
		return
	}
	l.paths, l.taken[realPath(path)] = append(l.paths, path), true
	text := l.readSource(path)
	if text == nil {
		return
	}
	fmt.Fprintf(l.digest, "%q %d\n", name, len(text))
	l.digest.Write(text)
	l.suite.Files[name], l.suite.names[path] = string(text[:len(text)-1]), name
	for _, p := range l.split(path, text) {
		if p.scenarios {
			l.scenarioPieces = append(l.scenarioPieces, p)
			continue
		}
		body, diags := p.parse()
		l.syntaxErrors, all.Blocks = append(l.syntaxErrors, diags...), append(all.Blocks, body.Blocks...)
	}
}

// ownFiles returns the file that path names, or those of the folder.
func (l *loader) ownFiles(path string) (dir string, files []string, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil, fmt.Errorf("%s does not exist; name a folder of *.hcl files, or one file", path)
	} else if err != nil {
		return "", nil, err
	} else if !info.IsDir() {
		return filepath.Dir(path), []string{path}, nil
	}
	files, _, err = listFolder(path)
	files = l.untaken(files)
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no *.hcl file; name the suite's folder", path)
	}
	return path, files, err
}

// readText reads one of the suite's files, and counts it towards the suite's size.
func (l *loader) readText(path string) (string, error) {
	text, err := ReadText(path)
	l.files, l.bytes = l.files+1, l.bytes+len(text)
	if l.overfull() {
		return "", fmt.Errorf("the suite is over its limit of %d files or %d MiB, counting those that it reads; split it into several folders", maxFiles, maxSuiteSize>>20)
	}
	return text, err
}

func (l *loader) overfull() bool { return l.files > maxFiles || l.bytes > maxSuiteSize }

func (l *loader) readSource(path string) []byte {
	text, err := l.readText(path)
	if err != nil {
		l.failNowhere("cannot read "+path, "%s", err)
		return nil
	}
	l.sources[path] = append(append(make([]byte, 0, len(text)+1), text...), '\n') // a heredoc cannot end a file without one
	return l.sources[path]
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
func CopiedAs(path string) string { return strings.ReplaceAll(path, "../", copiedUp) }

const copiedUp = "_up/"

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
		if text, err = l.readText(from); err != nil {
			return "", err
		}
		l.read[path], l.suite.Files[l.fromSuite(l.inSuite(path))] = text, text
		fmt.Fprintf(l.digest, "%d\n%s", len(text), text)
	}
	return text, nil
}
