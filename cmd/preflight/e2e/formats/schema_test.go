package formats_test

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/spec"
)

func schema() *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	return compiler.MustCompile(filepath.Join(testkit.Root(), "docs", "report.schema.json"))
}

func TestRealReportsMeetTheSchema(t *testing.T) {
	passed := run(t, passing, 0).Out
	for name, dir := range map[string]string{
		"passing": passed, "failing": run(t, wavering, 1).Out, "gated": run(t, gated, 1).Out,
		"interrupted": interrupted(t), "signed off": crafted(t, "x", 3), "compared": run(t, passing, 0, "--baseline", passed).Out,
	} {
		report := must(jsonschema.UnmarshalJSON(strings.NewReader(read(dir, "report.json"))))
		if err := schema().Validate(report); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if report.(map[string]any)["verdict"] = "fine"; schema().Validate(report) == nil {
			t.Errorf("%s: an unknown verdict is accepted", name)
		}
	}
}

func TestSchemaDescribesEveryField(t *testing.T) {
	seen := map[*jsonschema.Schema]bool{}
	var compare func(path string, typ reflect.Type, s *jsonschema.Schema)
	compare = func(path string, typ reflect.Type, s *jsonschema.Schema) {
		switch {
		case s.Ref != nil:
			compare(path, typ, s.Ref)
		case typ.Kind() == reflect.Pointer:
			compare(path, typ.Elem(), s)
		case typ.Kind() == reflect.Slice:
			compare(path+"[]", typ.Elem(), s.Items2020)
		case typ.Kind() == reflect.Struct && typ != reflect.TypeFor[time.Time]() && !seen[s]:
			seen[s] = true
			written := 0
			for _, field := range reflect.VisibleFields(typ) {
				name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
				if !field.IsExported() || field.Anonymous && name == "" || name == "-" {
					continue
				}
				written++
				if property := s.Properties[name]; property == nil || property.Description == "" {
					t.Errorf("%s.%s is not described", path, name)
				} else if slices.Contains(s.Required, name) == strings.Contains(options, "omit") {
					t.Errorf("%s.%s must be required if and only if it is always written", path, name)
				} else {
					compare(path+"."+name, field.Type, property)
				}
			}
			if written < len(s.Properties) {
				t.Errorf("%s describes a field that is never written", path)
			}
		}
	}
	compare("report", reflect.TypeFor[reports.Summary](), schema())
}

func TestAGateIsOfferedTheFiguresOfTheReport(t *testing.T) {
	var s reports.Summary
	testkit.Must(t, json.Unmarshal([]byte(read(crafted(t, "x", 1), "report.json")), &s))
	for card, figures := range map[string]reports.Scorecard{"decisions": s.Decisions, "reliability": s.Reliability} {
		if offered := spec.Figures()[card]; !slices.EqualFunc(figures, offered, func(f reports.Figure, name string) bool { return f.Name == name }) {
			t.Errorf("a gate is offered %v, and the report has %v", offered, figures)
		}
	}
}
