// Package numbers carries numbers between text, HCL and JSON values without changing them.
// HCL's are binary fractions of 512 bits, which hold neither 0.1 nor an integer of 200 digits.
package numbers

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/preflight/preflight/spec/jsonvalue"
)

const (
	// MaxDigits bounds a number's length, as reading and printing one take the square of that.
	MaxDigits = 10_000
	// SafeDigits is a length that HCL's own parser is sure to keep.
	SafeDigits = 100

	hclBits = 512
	// exponentBits marks a number that was written with an exponent: HCL keeps nothing of one but its value and precision.
	exponentBits = hclBits - 1
	maxExponent  = 1024 // of two: a float64 ends there, and printing 1e999999 takes minutes
)

// errRange is the error for a number that is not [Ordinary].
var errRange = errors.New("this number is too large or too small for JSON")

// Parse reads a decimal number with room for all its digits.
func Parse(text string) (cty.Value, error) {
	bits := uint(hclBits)
	switch {
	case len(text) > MaxDigits:
		return cty.NilVal, fmt.Errorf("this number has more than %d digits", MaxDigits)
	case len(text) > SafeDigits:
		bits += 4 * uint(len(text))
	case strings.ContainsAny(text, "eE"):
		bits = exponentBits
	}
	n, _, err := big.ParseFloat(text, 10, bits, big.ToNearestEven)
	if err != nil {
		return cty.NilVal, errors.New("a number is required")
	} else if n.IsInf() || !Ordinary(n) {
		return cty.NilVal, errRange
	}
	if size, _ := new(big.Float).Abs(n).Float64(); bits == exponentBits && size >= 1e-6 && size < 1e21 {
		return cty.ParseNumberVal(text) // JSON writes it in digits, so it needs no mark
	}
	return cty.NumberVal(n), nil
}

// Ordinary reports whether a number is in the range of a float64, or was written out in full.
func Ordinary(n *big.Float) bool {
	exponent, most := n.MantExp(nil), max(maxExponent, int(n.Prec()))
	return exponent <= most && exponent >= -most-53
}

// CheckSize refuses a number, or a text that is about to become one, that would take minutes to write out or to add to.
// It lets through some that are not [Ordinary], which may be steps towards one that is.
func CheckSize(value cty.Value) error {
	const mostBits = 5 * MaxDigits
	var n *big.Float
	switch {
	case !value.IsKnown() || value.IsNull():
	case value.Type() == cty.Number:
		n = value.AsBigFloat()
	case value.Type() == cty.String && len(value.AsString()) > MaxDigits:
		return ErrEndless
	case value.Type() == cty.String:
		n, _, _ = big.ParseFloat(value.AsString(), 10, 64, big.ToNearestEven) // what is no number is the conversion's to report
	}
	if n != nil && max(n.MantExp(nil), -n.MantExp(nil)) > mostBits {
		return ErrEndless
	}
	return nil
}

// ErrEndless is the error of [CheckSize].
var ErrEndless = fmt.Errorf("as a number this would have more than %d digits; use a smaller one, or keep it as text", MaxDigits)

// JSON returns a number as [jsonvalue] has it. One whose digits never end, such as a third, becomes the nearest float64.
func JSON(n *big.Float) any {
	nearest, _ := n.Float64()
	switch {
	case n.IsInf():
		return math.Copysign(math.MaxFloat64, nearest) // JSON has no infinity
	case n.IsInt() && math.Abs(nearest) < 1<<53:
		return nearest
	case n.IsInt() && n.Prec() != exponentBits && n.MantExp(nil) <= int(n.Prec()):
		return jsonvalue.Number(n.Text('f', 0))
	}
	// Most decimals are short, and this is ten times as fast as printing them in full.
	short := strconv.FormatFloat(nearest, 'e', -1, 64)
	if same, _, _ := big.ParseFloat(short, 10, n.Prec(), big.ToNearestEven); same != nil && same.Cmp(n) == 0 {
		return jsonvalue.Number(short)
	}
	// Arithmetic leaves noise in the last digits. A number that ends has a run of zeros before those.
	const noise, zeros = 15, 20
	text := n.Text('e', max(zeros, int(n.Prec())*3/10-noise))
	digits, _, _ := strings.Cut(text, "e")
	switch {
	case !strings.HasSuffix(digits, strings.Repeat("0", zeros)) && !math.IsInf(nearest, 0):
		return jsonvalue.Number(short)
	case n.Prec() == exponentBits:
		return jsonvalue.Number(text)
	}
	exact, _ := new(big.Rat).SetString(text)
	places, _ := exact.FloatPrec()
	return jsonvalue.Number(exact.FloatString(places))
}
