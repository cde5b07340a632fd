package suitefile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/reports/github"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

// Format rewrites the files and suites at the paths in the standard layout. With check, it only names those that would change.
func Format(streams console.Streams, paths []string, check bool) error {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	files, err := sourceFiles(paths)
	if err != nil {
		return err
	}
	var unformatted []github.Annotation
	left := 0
	for _, file := range files {
		line, err := formatFile(file, check)
		if mistakes, ok := errors.AsType[spec.Diagnostics](err); ok {
			console.AnnotateMistakes(mistakes)
			fmt.Fprintf(streams.Err, "%s\n\n", mistakes)
		} else if err != nil {
			fmt.Fprintln(streams.Err, "error:", terminal.Clean(err.Error()))
		}
		if err != nil {
			left++
		} else if line > 0 {
			fmt.Fprintln(streams.Out, terminal.Clean(file))
			unformatted = append(unformatted, github.Annotation{File: file, Line: line, Title: "not formatted", Message: "Run preflight fmt."})
		}
	}
	if check {
		console.Annotate(unformatted)
	}
	if left > 0 {
		return fmt.Errorf("left %s alone", console.Count(left, "file"))
	} else if check && len(unformatted) > 0 {
		return exit.With(exit.Failed, fmt.Errorf("%s would change; run preflight fmt", console.Count(len(unformatted), "file")))
	}
	return nil
}

// sourceFiles returns the files at the paths and those that they include, once each.
func sourceFiles(paths []string) (files []string, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%w; name a folder of *.hcl files, or one file", err)
		}
		held := spec.SourceFiles(path)
		if len(held) == 0 {
			return nil, fmt.Errorf("%s has no *.hcl file; name the suite's folder", DescribeDir(path))
		}
		for _, file := range held {
			if absolute, _ := filepath.Abs(file); !seen[absolute] {
				files, seen[absolute] = append(files, file), true
			}
		}
	}
	return files, nil
}

// formatFile returns the first line that changes, or 0 if none does.
func formatFile(path string, check bool) (line int, err error) {
	text, err := spec.ReadText(path)
	if err != nil {
		return 0, err
	}
	tidy, err := spec.Format(path, text)
	if err != nil || tidy == text {
		return 0, err
	}
	before, after := strings.Split(text, "\n"), strings.Split(tidy, "\n")
	for line = 1; line < min(len(before), len(after)) && before[line-1] == after[line-1]; {
		line++
	}
	if check {
		return line, nil
	}
	data, err := savedAs(path, tidy)
	if err == nil {
		err = replaceFile(path, data)
	}
	return line, err
}

// savedAs returns the text with the file's own encoding, and the line ending that most of its lines have.
func savedAs(path, text string) ([]byte, error) {
	old, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	form := encoding.Nop
	for mark, marked := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM),
	} {
		if bytes.HasPrefix(old, []byte(mark)) {
			form = marked
		}
	}
	decoded, _ := form.NewDecoder().Bytes(old)
	if again, _ := form.NewEncoder().Bytes(decoded); !slices.Equal(again, old) {
		return nil, fmt.Errorf("%s has bytes that do not fit its encoding; save it as UTF-8", path)
	}
	if 2*bytes.Count(decoded, []byte("\r\n")) > bytes.Count(decoded, []byte("\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return form.NewEncoder().Bytes([]byte(text))
}
