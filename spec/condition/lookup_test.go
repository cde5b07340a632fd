package condition

import "testing"

func TestALookupFindsTheRowThatItsConditionDoes(t *testing.T) {
	for text, quick := range map[string]bool{
		`row.id == args.a + args.b[:1]`:          true,
		`(args.c ?? "ab") + "c" == row.id`:       true,
		`row.id == (args.a + args.b)[:3]`:        true,
		`row.id == (true ? "abcd" : args.b)[:3]`: true,
		`row.id == row.id`:                       false,
		`row.id == "x" || true`:                  false,
	} {
		program, err := Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		env := Env{"args": map[string]any{"a": "ab", "b": "cd"}, "row": map[string]any{"id": "abc"}}
		holds, err := program.Bool(env)
		if _, key, ok := program.Lookup("row", env); !holds || ok != quick || ok && key != "abc" {
			t.Errorf("%s gives %v, %v, and its key is %v, %v", text, holds, err, key, ok)
		}
	}
}
