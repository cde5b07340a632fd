package spec

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/preflight/preflight/spec/internal/bounds"
)

// A piece is a run of whole blocks. HCL's tokens and tree are some fifty times the
// size of their text, so scenarios are parsed a piece at a time, and dropped once decoded.
// Parsing a file whole takes twice the memory (BenchmarkScenarios/10000-written-out).
type piece struct {
	file      string
	text      []byte
	start     hcl.Pos
	scenarios bool // it holds only scenario blocks
}

func (l *loader) split(path string, text []byte) (pieces []piece) {
	const size = 2 << 10 // larger pieces spend their time growing the list of tokens
	items, refusal := bounds.Outline(text, path)
	if refusal != nil {
		l.syntaxErrors = append(l.syntaxErrors, refusal)
		return nil
	}
	line := 1
	for _, item := range items {
		scenario := string(item.Word) == "scenario"
		if last := len(pieces) - 1; last >= 0 && pieces[last].scenarios == scenario && len(pieces[last].text) < size {
			pieces[last].text = text[pieces[last].start.Byte:item.End]
		} else {
			pieces = append(pieces, piece{path, text[item.Start:item.End], hcl.Pos{Line: line, Column: 1, Byte: item.Start}, scenario})
		}
		line += bytes.Count(text[item.Start:item.End], []byte("\n"))
	}
	return pieces
}

func (p piece) parse() (*hclsyntax.Body, hcl.Diagnostics) {
	file, diags := hclsyntax.ParseConfig(p.text, p.file, p.start)
	body := file.Body.(*hclsyntax.Body)
	if diags.HasErrors() {
		return body, diags
	}
	for name, attr := range body.Attributes {
		diags = append(diags, &hcl.Diagnostic{
			Severity: hcl.DiagError, Summary: name + " is outside any block", Subject: &attr.NameRange,
			Detail: "A suite holds only blocks. A file of variables is given with --var-file, and is best named *.vars.",
		})
	}
	return body, diags
}

// eachScenarioPiece parses the pieces that hold scenarios, and visits those before the first syntax error.
func (l *loader) eachScenarioPiece(visit func(*hclsyntax.Body)) {
	for _, p := range l.scenarioPieces {
		body, diags := p.parse()
		l.syntaxErrors = append(l.syntaxErrors, diags...)
		if len(l.syntaxErrors) == 0 {
			visit(body)
		}
	}
}

func decodeScenarios(top *block) {
	top.blocks = append(top.blocks, "scenario")
	first := map[string]hcl.Range{}
	top.eachScenarioPiece(func(body *hclsyntax.Body) {
		top.prepare(body)
		for _, syntax := range body.Blocks {
			if !top.enough() && top.wellLabelled(syntax, named) && top.isFirst(syntax, first) {
				top.decode(syntax, top.ctx, decodeMatrix)
			}
		}
	})
}

// prepare readies parsed text for evaluation.
func (l *loader) prepare(body *hclsyntax.Body) {
	l.diags = append(l.diags, l.meter.Watch(body, l.sources)...)
}
