package spec

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/preflight/preflight/spec/internal/suggest"
)

// A block is one HCL block being decoded. Its schema is whatever its decoder
// asks for: close reports everything else, so each name is written once.
type block struct {
	*loader
	syntax *hclsyntax.Block
	ctx    *hcl.EvalContext
	label  string
	// These are the names that the decoder has asked for.
	attrs, blocks, required []string
	anyAttrs                bool // no attribute is unknown here
}

func (l *loader) decode(syntax *hclsyntax.Block, ctx *hcl.EvalContext, decode func(*block)) {
	b := &block{loader: l, syntax: syntax, ctx: ctx}
	if len(syntax.Labels) > 0 {
		b.label = syntax.Labels[0]
	}
	decode(b)
	b.close()
}

func (b *block) String() string {
	if b.label == "" {
		return b.syntax.Type
	}
	return fmt.Sprintf("%s %q", b.syntax.Type, b.label)
}

func (b *block) source() Source { return b.sources.source(b.syntax.DefRange()) }

func (b *block) header() Range { return b.sources.rangeOf(b.syntax.DefRange()) }

// has reports whether the attribute is written, whatever its value.
func (b *block) has(name string) bool { return b.syntax.Body.Attributes[name] != nil }

func (b *block) require(names ...string) { b.required = append(b.required, names...) }

// place returns where an attribute's value is, or the block's header without one.
func (b *block) place(name string) hcl.Range {
	if attr := b.syntax.Body.Attributes[name]; attr != nil {
		return attr.Expr.Range()
	}
	return b.syntax.DefRange()
}

// placeOf narrows an attribute's place to a word in it, if the word is written there.
func (b *block) placeOf(name, word string) hcl.Range {
	r := b.place(name)
	text := r.SliceBytes(b.sources[r.Filename])
	if i := bytes.Index(text, []byte(word)); i >= 0 && word != "" {
		r.Start.Line += bytes.Count(text[:i], []byte("\n"))
		r.Start.Byte += i
		r.End.Byte = r.Start.Byte + len(word)
	}
	return r
}

// A labelling says how a type of block is labelled, and how often it may appear.
type labelling int

const (
	single     labelling = iota // no label, at most once
	unlabelled                  // no label, any number
	named                       // a label that no sibling has
	labelled                    // a label, any number
)

// each decodes the blocks of one type, in written order.
func (b *block) each(kind string, labels labelling, decode func(*block)) {
	b.eachOf([]string{kind}, labels, decode)
}

func (b *block) eachOf(kinds []string, labels labelling, decode func(*block)) {
	b.blocks = append(b.blocks, kinds...)
	first := map[string]hcl.Range{}
	for _, child := range b.syntax.Body.Blocks {
		if !slices.Contains(kinds, child.Type) || b.enough() || !b.wellLabelled(child, labels) {
			continue
		}
		if labels == unlabelled || labels == labelled || b.isFirst(child, first) {
			b.decode(child, b.ctx, decode)
		}
	}
}

// isFirst reports a block whose label is among those seen, and else adds it.
func (l *loader) isFirst(child *hclsyntax.Block, seen map[string]hcl.Range) bool {
	name := strings.Join(child.Labels, "")
	earlier, again := seen[name]
	if again {
		l.fail(child.DefRange(), fmt.Sprintf("duplicate %s", &block{syntax: child, label: name}),
			"It is already declared at %s:%d. Rename or remove one.", earlier.Filename, earlier.Start.Line)
	} else {
		seen[name] = child.DefRange()
	}
	return !again
}

func (b *block) wellLabelled(child *hclsyntax.Block, labels labelling) bool {
	switch wanted := labels == named || labels == labelled; {
	case wanted && (len(child.Labels) != 1 || child.Labels[0] == ""):
		b.fail(child.DefRange(), child.Type+" needs one label", `Write %s "name" { … }.`, child.Type)
	case !wanted && len(child.Labels) > 0:
		b.fail(child.DefRange(), child.Type+" takes no label", "Write %s { … }.", child.Type)
	default:
		return true
	}
	return false
}

// labelsOf returns the names of the blocks of one type, so that a block can name a later one.
func (b *block) labelsOf(kind string) []string {
	var labels []string
	for _, child := range b.syntax.Body.Blocks {
		if child.Type == kind && len(child.Labels) > 0 {
			labels = append(labels, child.Labels[0])
		}
	}
	return labels
}

// The length is checked apart, since {0,127} here would take milliseconds to compile at each start-up.
var plainName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

// name returns the label, which must be fit for a URL, a glob and a command line.
func (b *block) name() string {
	if !plainName.MatchString(b.label) || utf8.RuneCountInString(b.label) > 128 {
		b.fail(b.syntax.LabelRanges[0], fmt.Sprintf("%q cannot name a %s", b.label, b.syntax.Type),
			"Use up to 128 letters, digits, underscores, dots and hyphens.")
	}
	return b.label
}

// known reports a name that is not among those declared.
func (l *loader) known(at hcl.Range, noun, name string, declared []string) bool {
	ok := slices.Contains(declared, name)
	if !ok && !l.enough() {
		l.fail(at, fmt.Sprintf("unknown %s %q", noun, name), "%s", suggest.Hint(name, declared))
	}
	return ok
}

// noTypo reports a name that need not be declared, but is a near miss of one that is.
func (l *loader) noTypo(at hcl.Range, noun, name string, declared []string) {
	if meant := suggest.Typo(name, declared); meant != "" {
		l.fail(at, fmt.Sprintf("unknown %s %q", noun, name), "Did you mean %q? If not, choose a name that is less like it.", meant)
	}
}

func (b *block) close() {
	var misspelt []string
	for name, attr := range b.syntax.Body.Attributes {
		switch {
		case b.anyAttrs, b.enough(), slices.Contains(b.attrs, name):
		case slices.Contains(b.blocks, name):
			b.fail(attr.NameRange, name+" is a block, not an attribute", "Write it without the equals sign.")
		default:
			misspelt = append(misspelt, suggest.Typo(name, b.required))
			b.fail(attr.NameRange, fmt.Sprintf("unknown attribute %q in %s", name, b), "%s", suggest.Hint(name, b.offered(b.attrs)))
		}
	}
	for _, child := range b.syntax.Body.Blocks {
		switch {
		case b.enough(), slices.Contains(b.blocks, child.Type):
		case slices.Contains(b.attrs, child.Type):
			b.fail(child.TypeRange, child.Type+" is an attribute, not a block", "Write %s = { … }.", child.Type)
		default:
			b.fail(child.TypeRange, fmt.Sprintf("unknown block %q in %s", child.Type, b), "%s", suggest.Hint(child.Type, b.offered(b.blocks)))
		}
	}
	for _, name := range b.required {
		if !b.has(name) && !slices.Contains(misspelt, name) {
			b.fail(b.syntax.DefRange(), fmt.Sprintf("%s has no %s", b, name), "Add %s = … to it.", name)
		}
	}
}

func (b *block) offered(names []string) []string {
	if len(names) > 0 {
		return names
	}
	return slices.Concat(b.attrs, b.blocks)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
