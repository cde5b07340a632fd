package functions

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{"a,b\n1,\"x\ny\"\n,,\n", "sep=;\na;b\n1,5;2", "a\tb\n1\t2", "Title\na,b\n1,2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := csvDecode.Call([]cty.Value{cty.StringVal(text)})
		if _, panicked := err.(function.PanicError); panicked { //nolint:errorlint // Call does not wrap it
			t.Fatal(err)
		} else if err == nil && rows.LengthInt() > strings.Count(text, "\n")+strings.Count(text, "\r") {
			t.Errorf("there are more rows than lines: %#v", rows)
		}
	})
}
