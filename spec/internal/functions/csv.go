package functions

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// csvDecode is Terraform's, but for what spreadsheets add: it passes over rows
// and unnamed columns with nothing in them, and refuses other separators, which
// would otherwise read as one wide column.
var csvDecode = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	text := args[0].AsString()
	if first, _, _ := strings.Cut(strings.TrimSpace(text), "\n"); strings.Count(first, ";")+strings.Count(first, "\t") > strings.Count(first, ",") {
		return cty.NilVal, errors.New("the columns are separated by semicolons or tabs; save the file as CSV with commas")
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	if err != nil {
		return cty.NilVal, err
	}
	records = slices.DeleteFunc(records, func(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" })
	if len(records) == 0 {
		return cty.NilVal, errors.New("there is no header row")
	}
	header := records[0]
	for i := range header {
		header[i] = strings.TrimSpace(header[i])
		if header[i] != "" && slices.Contains(header[:i], header[i]) {
			return cty.NilVal, fmt.Errorf("two columns are named %q; rename one", header[i])
		}
	}
	rows := make([]cty.Value, len(records)-1)
	for n, cells := range records[1:] {
		if rows[n], err = csvRow(header, cells); err != nil {
			return cty.NilVal, fmt.Errorf("row %d under the header %w", n+1, err)
		}
	}
	if len(rows) == 0 {
		return cty.EmptyTupleVal, nil
	}
	return cty.ListVal(rows), nil
}, cty.String)

func csvRow(header, cells []string) (cty.Value, error) {
	row := map[string]cty.Value{}
	for i := range max(len(header), len(cells)) {
		switch named := i < len(header) && header[i] != ""; {
		case named && i >= len(cells):
			return cty.NilVal, fmt.Errorf("has no cell for %q; give every row all its commas", header[i])
		case named:
			row[header[i]] = cty.StringVal(cells[i])
		case i < len(cells) && cells[i] != "":
			return cty.NilVal, fmt.Errorf("has a value in column %d, which has no name; the first row must name every column", i+1)
		}
	}
	return cty.ObjectVal(row), nil
}
