// Package functions holds the functions that a suite can call while it loads.
package functions

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/preflight/preflight/spec/internal/bounds"
)

// Files is a suite's view of the files beside it.
type Files struct {
	Read    func(path string) (string, error)
	Exists  func(path string) bool
	Resolve func(path string) string
}

// All returns the functions by name. They follow Terraform's. A template's loops count on the meter.
func All(files Files, meter *bounds.Meter) map[string]function.Function {
	all := maps.Clone(pure())
	all["file"] = onText(files.Read)
	all["abspath"] = onText(func(path string) (string, error) { return files.Resolve(path), nil })
	all["fileexists"] = define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(files.Exists(args[0].AsString())), nil
	}, cty.String)
	all["templatefile"] = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		return renderTemplate(files, meter, args[0].AsString(), args[1])
	}, cty.String, cty.DynamicPseudoType)
	return all
}

var pure = sync.OnceValue(func() map[string]function.Function {
	all := map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": inDecimal(stdlib.LogFunc),
		"max": stdlib.MaxFunc, "min": stdlib.MinFunc, "parseint": parseInt, "pow": inDecimal(stdlib.PowFunc),
		"signum": stdlib.SignumFunc, "sum": sum, "range": numberRange,

		"chomp": stdlib.ChompFunc, "format": formatting(stdlib.FormatFunc), "formatlist": formatting(stdlib.FormatListFunc),
		"indent": indent, "join": join, "lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc,
		"regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc, "replace": replace, "split": stdlib.SplitFunc,
		"strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimsuffix": stdlib.TrimSuffixFunc, "trimspace": stdlib.TrimSpaceFunc,
		"startswith": onTexts(strings.HasPrefix), "endswith": onTexts(strings.HasSuffix), "strcontains": onTexts(strings.Contains),
		"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,

		"alltrue": anyIs(cty.False), "anytrue": anyIs(cty.True), "chunklist": stdlib.ChunklistFunc,
		"coalesce": coalesce, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc,
		"concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc, "distinct": distinct,
		"element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc, "index": index, "keys": stdlib.KeysFunc,
		"length": length, "lookup": lookup, "merge": stdlib.MergeFunc, "one": one, "reverse": stdlib.ReverseListFunc,
		"setintersection": stdlib.SetIntersectionFunc, "setproduct": setProduct,
		"setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc, "slice": stdlib.SliceFunc,
		"sort": stdlib.SortFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,

		"csvdecode": csvDecode, "jsondecode": decoding(DecodeJSON), "jsonencode": stdlib.JSONEncodeFunc,
		"yamldecode": decoding(decodeYAML), "yamlencode": yaml.YAMLEncodeFunc,
		"base64decode": onText(base64Decode),
		"base64encode": mapText(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }),
		"md5":          mapText(func(s string) string { return fmt.Sprintf("%x", md5.Sum([]byte(s))) }),
		"sha256":       mapText(func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }),
		"urlencode":    mapText(url.QueryEscape), "basename": mapText(filepath.Base), "dirname": mapText(filepath.Dir),

		"can": tryfunc.CanFunc, "try": tryfunc.TryFunc,
		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": toNumber, "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": toCollection(cty.List(cty.DynamicPseudoType)), "toset": toCollection(cty.Set(cty.DynamicPseudoType)),
		"tomap": toCollection(cty.Map(cty.DynamicPseudoType)),
	}
	for name, f := range all {
		all[name] = convertingArguments(f)
	}
	return all
})

func define(result cty.Type, run func([]cty.Value) (cty.Value, error), params ...cty.Type) function.Function {
	spec := &function.Spec{
		Type: function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return run(args) },
	}
	for i, param := range params {
		spec.Params = append(spec.Params, function.Parameter{Name: fmt.Sprintf("argument %d", i+1), Type: param})
	}
	return function.New(spec)
}

func onText(run func(string) (string, error)) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		text, err := run(args[0].AsString())
		return cty.StringVal(text), err
	}, cty.String)
}

func decoding(decode func(string) (cty.Value, error)) function.Function {
	return define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) { return decode(args[0].AsString()) }, cty.String)
}

func mapText(run func(string) string) function.Function {
	return onText(func(text string) (string, error) { return run(text), nil })
}

func onTexts(test func(a, b string) bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	}, cty.String, cty.String)
}

func base64Decode(text string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the result is not UTF-8 text")
	}
	return string(data), err
}

// replace takes a search text between slashes as a regular expression.
var replace = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	text, search, with := args[0].AsString(), args[1].AsString(), args[2].AsString()
	if len(search) < 2 || search[0] != '/' || search[len(search)-1] != '/' {
		if err := fitsText(float64(strings.Count(text, search)) * float64(len(with))); err != nil {
			return cty.NilVal, err
		}
		return cty.StringVal(strings.ReplaceAll(text, search, with)), nil
	}
	pattern, err := regexp.Compile(search[1 : len(search)-1])
	if err == nil {
		err = fitsText(float64(len(pattern.FindAllStringIndex(text, -1))) * float64(len(with)))
	}
	if err != nil {
		return cty.NilVal, err
	}
	return cty.StringVal(pattern.ReplaceAllString(text, with)), nil
}, cty.String, cty.String, cty.String)

func renderTemplate(files Files, meter *bounds.Meter, path string, variables cty.Value) (cty.Value, error) {
	if !variables.Type().IsObjectType() && !variables.Type().IsMapType() {
		return cty.NilVal, errors.New("the template's variables must be an object")
	}
	text, err := files.Read(path)
	if err != nil {
		return cty.NilVal, err
	}
	if refusal := bounds.Template([]byte(text), path); refusal != nil {
		return cty.NilVal, refusal
	}
	template, diags := hclsyntax.ParseTemplate([]byte(text), path, hcl.InitialPos)
	if !diags.HasErrors() {
		diags = meter.Watch(template, map[string][]byte{path: []byte(text)})
	}
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	value, diags := template.Value(&hcl.EvalContext{Variables: variables.AsValueMap(), Functions: pure()})
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	return value, nil
}
