package docs_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/txtar"

	_ "github.com/preflight/preflight/engine"  // registers the faults and checks that suites name
	_ "github.com/preflight/preflight/reports" // and the figures
	"github.com/preflight/preflight/spec"
)

// marker is where a fixture takes a sample that belongs inside a block.
const marker = "# SAMPLE\n"

// fixtures are the sections of testdata/fixtures.txtar, whose head says how they are used.
type fixtures map[string]string

func readFixtures(t *testing.T) fixtures {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/fixtures.txtar")
	must(t, err)
	f := fixtures{}
	for _, file := range archive.Files {
		f[file.Name] = string(file.Data)
	}
	steps := tutorial(t, "hcl")
	for _, step := range steps[1:] {
		f[step.place] = steps[0].text
	}
	return f
}

// load completes a sample and loads it. A warning is as bad as an error: it is how a misspelt field of a row shows.
func (f fixtures) load(t *testing.T, place, sample string) error {
	t.Helper()
	before, after, _ := strings.Cut(f[place], marker)
	whole := before + sample + after
	for _, kind := range []string{"agent", "scenario"} {
		if !strings.Contains("\n"+whole, "\n"+kind+` "`) {
			whole += f[kind]
		}
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/files")))
	must(t, os.WriteFile(filepath.Join(dir, "sample.hcl"), []byte(whole), 0o666))
	suite, err := spec.Load(dir, spec.Options{})
	if err == nil && len(suite.Warnings) > 0 {
		return suite.Warnings
	}
	return err
}

func samples(t *testing.T) (all []codeBlock) {
	t.Helper()
	for _, p := range pages(t) {
		for _, block := range p.blocks {
			if block.language == "hcl" {
				all = append(all, block)
			} else if !slices.Contains([]string{"sh", "console", "text", "yaml", "json"}, block.language) {
				t.Errorf("%s has code marked %q, which could be HCL that nothing loads; mark it hcl, sh or text", block.place, block.language)
			}
		}
	}
	return all
}

func TestEverySampleLoads(t *testing.T) {
	f, unused := readFixtures(t), readFixtures(t)
	for _, sample := range samples(t) {
		delete(unused, sample.place)
		if err := f.load(t, sample.place, sample.text); err != nil {
			t.Errorf("%s, with its part of testdata/fixtures.txtar:\n%v", sample.place, err)
		}
	}
	for name := range unused {
		if strings.Contains(name, ".md") {
			t.Errorf("there is a fixture for %s, and no sample", name)
		}
	}
}

var (
	toolAttributes = []string{"tool", "tools", "order", "effects", "ask_with"}
	exprAttributes = []string{"condition", "when", "where", "covers", "result", "set", "data"}
	word           = regexp.MustCompile(`\w+`)
	// A name that an Expr reads or calls: not a field, a key or quoted text.
	exprName = regexp.MustCompile(`(?:^|[^.\w'])([a-z_]+)[.( ]`)
)

// names returns the offset of each block's type, attribute's name and tool's name in a sample, and of a name in each Expr.
func names(t *testing.T, sample string) (offsets []int) {
	t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(sample), "sample.hcl", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	var visit func(body *hclsyntax.Body)
	visit = func(body *hclsyntax.Body) {
		for name, attribute := range body.Attributes {
			offsets = append(offsets, attribute.NameRange.Start.Byte)
			at := attribute.Expr.Range()
			value := sample[at.Start.Byte:at.End.Byte]
			if slices.Contains(toolAttributes, name) && word.MatchString(value) {
				offsets = append(offsets, at.Start.Byte+word.FindStringIndex(value)[0])
			} else if match := exprName.FindStringSubmatchIndex(value); match != nil && value[0] == '"' && slices.Contains(exprAttributes, name) {
				offsets = append(offsets, at.Start.Byte+match[2])
			}
		}
		for _, block := range body.Blocks {
			offsets = append(offsets, block.TypeRange.Start.Byte)
			// The attributes of these are the user's own names.
			if block.Type != "state" && block.Type != "locals" {
				visit(block.Body)
			}
		}
	}
	visit(file.Body.(*hclsyntax.Body))
	return offsets
}

// No fixture may hide a part of its sample from the loader.
func TestAMistakeAnywhereInASampleIsFound(t *testing.T) {
	f, tried := readFixtures(t), 0
	for _, sample := range samples(t) {
		for _, at := range names(t, sample.text) {
			tried++
			wrong := sample.text[:at] + "x" + sample.text[at:]
			if _, found := errors.AsType[spec.Diagnostics](f.load(t, sample.place, wrong)); !found {
				t.Errorf("%s loads with %s in it", sample.place, word.FindString(wrong[at:]))
			}
		}
	}
	if tried == 0 {
		t.Fatal("no sample was found")
	}
	t.Logf("%d mistakes in %d samples", tried, len(samples(t)))
}
