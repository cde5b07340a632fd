package formats_test

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const controls = "\x1b\x00\r\a\u202e"

var hostile = []string{
	"<img/src=EVIL> [a](//EVIL) ![a](EVIL) @EVIL #EVIL www.EVIL.test https://EVIL.test a@EVIL.test *EVIL* :EVIL: &EVIL;",
	"`@EVIL `` <EVIL>\n```\n# @EVIL\n````\n<EVIL>\n\n~~~\n`",
	`@EVIL | <EVIL> \| <EVIL> \\| <EVIL> \`,
	"]]></failure><EVIL a=\"'&" + controls + "\uffff",
}

func TestHostileTextStaysTextInMarkdown(t *testing.T) {
	for _, payload := range hostile {
		report := read(crafted(t, payload, 3), "report.md")
		has(t, report, "EVIL", "accepted by override", "### Provenance")
		if strings.ContainsAny(report, controls) {
			t.Errorf("a control character got through:\n%q", report)
		}
		source := []byte(report)
		document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
		var prose strings.Builder
		err := ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
			switch node := node.(type) {
			case *ast.CodeSpan:
				return ast.WalkSkipChildren, nil
			case *ast.Link, *ast.AutoLink, *ast.Image, *ast.RawHTML, *ast.HTMLBlock:
				t.Errorf("%q became a %s", payload, node.Kind())
			case *ast.Text:
				prose.Write(node.Value(source))
			}
			return ast.WalkContinue, nil
		})
		if outside := prose.String(); err != nil || strings.Contains(outside, "EVIL") || !strings.Contains(outside, "Provenance") {
			t.Errorf("%q got out of its code (%v):\n%s", payload, err, report)
		}
	}
}

func TestMarkdownFitsACommentWhateverTheRun(t *testing.T) {
	for _, filler := range []string{"x", strings.Repeat("`|é\x00 ", 200)} {
		report := read(crafted(t, filler, 300), "report.md")
		if len(report) >= 60_000 {
			t.Errorf("report.md has %d bytes", len(report))
		}
		has(t, report, "FAILED", "### What broke", "call 1", "more left out here")
	}
}
