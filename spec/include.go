package spec

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// SourceFiles returns the files of the suite at path, with those that it includes, as far as a broken suite lets them be found.
func SourceFiles(path string) []string {
	l := newLoader(path, Options{})
	l.ownFilesOnly = true
	l.parseSuite(path, nil)
	return l.paths
}

// TextOf returns the text of the file that a place is in.
func (s *Suite) TextOf(at Source) string { return s.Files[s.names[at.File]] }

// includedFiles returns the patterns of the suite block's include, and the files that they match, by their paths from the suite.
// It comes before variables are known, as an included file may declare them.
func (l *loader) includedFiles(suite *hclsyntax.Block) (patterns, names []string) {
	const fix = `Write each in plain quotes, with no variable or function, as in include = ["scenarios/**", "../common"].`
	attr := suite.Body.Attributes["include"]
	if attr == nil {
		return nil, nil
	}
	items, diags := hcl.ExprList(attr.Expr)
	if diags.HasErrors() {
		l.fail(attr.Expr.Range(), "include must be a list of paths", fix)
	}
	for _, item := range items {
		pattern, ok := plainText(item)
		if !ok || pattern == "" {
			l.fail(item.Range(), "include must be a list of paths", fix)
			continue
		}
		switch files, err := l.matchFiles(pattern); {
		case err != nil:
			l.fail(item.Range(), fmt.Sprintf("cannot include %q", pattern), "%s", err)
		case len(files) == 0 && l.copied == "":
			l.fail(item.Range(), fmt.Sprintf("%q matches no *.hcl file", pattern), `Give a file, a folder or a glob such as "scenarios/**", from %s.`, l.suite.Dir)
		default:
			patterns = append(patterns, pattern)
			for _, file := range files {
				names = append(names, l.fromSuite(file))
			}
		}
	}
	slices.Sort(names)
	return patterns, names
}

func plainText(expression hcl.Expression) (string, bool) {
	template, ok := expression.(*hclsyntax.TemplateExpr)
	if !ok || slices.ContainsFunc(template.Parts, func(part hclsyntax.Expression) bool { _, ok := part.(*hclsyntax.LiteralValueExpr); return !ok }) {
		return "", false
	}
	value, _ := template.Value(nil)
	return value.AsString(), true
}

var globMeta = regexp.MustCompile(`[*?\[\]{}\\]`)

// matchFiles returns the file that a pattern names, or the *.hcl files that it matches and those under the folders that it matches.
func (l *loader) matchFiles(pattern string) (files []string, err error) {
	root, glob := path.Clean(pattern), "**"
	if globMeta.MatchString(root) {
		root, glob = doublestar.SplitPattern(root)
	}
	root = filepath.Clean(l.inSuite(root))
	if !doublestar.ValidatePattern(glob) {
		return nil, fmt.Errorf("%w; close each [ and {", doublestar.ErrBadPattern)
	}
	consider := func(file string) {
		rest, _ := filepath.Rel(root, file)
		matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, filepath.ToSlash(rest)) }
		if rest == "." || filepath.IsLocal(rest) && isSource(filepath.Base(file)) && (matches(glob) || matches(glob+"/**")) {
			files = append(files, file)
		}
	}
	if l.copied != "" {
		err = fs.WalkDir(os.DirFS(l.copied), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				consider(l.inSuite(strings.ReplaceAll(name, copiedUp, "../")))
			}
			return err
		})
	} else if info, missing := os.Stat(root); missing == nil && !info.IsDir() {
		consider(root)
	} else if missing == nil {
		err = walkFolders(root, func(_ string, held []string) bool {
			for _, file := range held {
				consider(file)
			}
			return true
		})
	}
	return files, err
}
