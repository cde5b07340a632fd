package functions

import (
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// csvDecode is Terraform's, but for what spreadsheets do: it takes their other
// separators, and passes over rows and unnamed columns with nothing in them.
var csvDecode = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	records, err := csvReader(args[0].AsString()).ReadAll()
	if err != nil {
		return cty.NilVal, fmt.Errorf("%w; put a cell that holds a quote in quotes, and write its own twice", err)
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

var sepLine = regexp.MustCompile(`(?i)^"?sep=([^"\n])"?[,;\t]*(?:\n|$)`)

// csvReader takes the separator from Excel's sep= line, or else from the header.
func csvReader(text string) *csv.Reader {
	separators := ",;\t"
	if match := sepLine.FindStringSubmatch(text); match != nil {
		separators, text = match[1], "\n"+text[len(match[0]):] // the lines keep their numbers
	}
	open := func(separator rune, padded bool) *csv.Reader {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, padded && separator != '\t'
		return reader
	}
	best, columns := []rune(separators)[0], 1
	for _, separator := range separators {
		// A tie goes to the comma, as a column's name may hold a semicolon.
		if header, err := open(separator, true).Read(); err == nil && len(header) > columns {
			best, columns = separator, len(header)
		}
	}
	// Spaces after a separator belong to the cell, unless the header has them throughout.
	header, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return open(best, columns > 1 && strings.Count(header, string(best)+" ") >= columns-1)
}

func csvRow(header, cells []string) (cty.Value, error) {
	row := map[string]cty.Value{}
	for i := range max(len(header), len(cells)) {
		switch named := i < len(header) && header[i] != ""; {
		case named && i >= len(cells):
			return cty.NilVal, fmt.Errorf("has no cell for %q; give every row all its separators", header[i])
		case named:
			row[header[i]] = cty.StringVal(cells[i])
		case i < len(cells) && cells[i] != "":
			return cty.NilVal, fmt.Errorf("has a value in column %d, which has no name; the first row must name every column, with no title above it", i+1)
		}
	}
	return cty.ObjectVal(row), nil
}
