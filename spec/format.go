package spec

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/preflight/preflight/spec/internal/bounds"
)

// Format returns the text of the file at path in the standard layout. Its error is [Diagnostics].
func Format(path, text string) (string, error) {
	source := []byte(text + "\n") // a heredoc cannot end a file without one
	_, found := bounds.Outline(source, path)
	if found == nil {
		if _, diags := hclsyntax.ParseConfig(source, path, hcl.InitialPos); diags.HasErrors() {
			found = diags[0]
		}
	}
	if found == nil {
		return strings.TrimSuffix(string(hclwrite.Format(source)), "\n"), nil
	}
	// The line is not quoted, as nothing here knows which of its values are secret.
	mistake := Diagnostic{Summary: found.Summary, Detail: found.Detail, Source: Source{File: path, Line: 1}, Column: 1}
	if at := found.Subject; at != nil {
		mistake.Source.Line, mistake.Column = min(at.Start.Line, strings.Count(text, "\n")+1), at.Start.Column
	}
	return "", Diagnostics{mistake}
}
