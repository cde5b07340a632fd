// Package docs_test holds the README, the docs and the examples' READMEs against the product.
package docs_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var checkout = os.DirFS(testkit.Root())

// A page is what can be checked of one Markdown file.
type page struct {
	path    string // from the top of the checkout
	anchors []string
	links   []string
	spans   []string // inline code
	blocks  []codeBlock
}

type codeBlock struct {
	place    string // the page and the heading above, as in a link
	language string
	text     string
}

func pages(t *testing.T) []*page {
	t.Helper()
	paths := []string{"README.md"}
	for _, dir := range []string{"docs", "examples"} {
		must(t, fs.WalkDir(checkout, dir, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && (entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".")):
				return fs.SkipDir
			case entry.Name() == "README.md" || dir == "docs" && filepath.Ext(path) == ".md":
				paths = append(paths, path)
			}
			return nil
		}))
	}
	var all []*page
	for _, path := range paths {
		source, err := fs.ReadFile(checkout, path)
		must(t, err)
		all = append(all, parsePage(path, source))
	}
	return all
}

func parsePage(path string, source []byte) *page {
	p, place := &page{path: path}, path
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Heading:
			if anchor := p.addAnchor(textOf(n, source)); n.Level > 1 {
				place = path + "#" + anchor
			}
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.CodeSpan:
			p.spans = append(p.spans, strings.ReplaceAll(textOf(n, source), "\n", " "))
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, codeBlock{place, string(n.Language(source)), string(n.Lines().Value(source))})
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, codeBlock{place, "", string(n.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	})
	return p
}

func textOf(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(textOf(child, source))
	}
	return all.String()
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) string {
	base := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := base
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = fmt.Sprintf("%s-%d", base, n)
	}
	p.anchors = append(p.anchors, anchor)
	return anchor
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
