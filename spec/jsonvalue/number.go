package jsonvalue

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// Number returns the value of a valid JSON number. Spellings of one number, such as 1.50 and 15e-1, give equal
// values. From 1e21 up, digits stay digits and an exponent stays an exponent, as readers tell integers by that.
func Number(text string) any {
	const (
		safeDigits = 15 // a float64 gives back any decimal this short
		safeWhole  = 1 << 53
	)
	rounded, _ := strconv.ParseFloat(text, 64)
	hasExponent := strings.ContainsAny(text, "eE")
	if len(text) <= safeDigits && !hasExponent {
		return rounded
	}
	exact, ok := parseDecimal(text)
	if !ok {
		return json.Number(text)
	}
	kept, finite := parseDecimal(strconv.FormatFloat(rounded, 'e', -1, 64))
	size := math.Abs(rounded)
	switch {
	case exact.digits == "" || finite && kept == exact && (size <= safeWhole || hasExponent && size >= 1e21):
		return rounded
	case hasExponent && (size >= 1e21 || size < 1e-6):
		return json.Number(exact.sign + exact.digits + "e" + strconv.Itoa(exact.exponent))
	}
	return json.Number(exact.positional())
}

// A decimal is sign, digits, times ten to the exponent. Its digits neither begin nor end with a zero.
type decimal struct {
	sign, digits string
	exponent     int
}

func parseDecimal(text string) (d decimal, ok bool) {
	mantissa, exponent, hasExponent := strings.Cut(strings.ToLower(text), "e")
	if hasExponent {
		n, err := strconv.ParseInt(exponent, 10, 32)
		if err != nil {
			return d, false
		}
		d.exponent = int(n)
	}
	if unsigned, negative := strings.CutPrefix(mantissa, "-"); negative {
		d.sign, mantissa = "-", unsigned
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	all := strings.TrimLeft(whole+fraction, "0")
	d.digits = strings.TrimRight(all, "0")
	d.exponent += len(all) - len(d.digits) - len(fraction)
	return d, strings.Trim(d.digits, "0123456789") == ""
}

func (d decimal) positional() string {
	switch point := len(d.digits) + d.exponent; {
	case d.exponent >= 0:
		return d.sign + d.digits + strings.Repeat("0", d.exponent)
	case point > 0:
		return d.sign + d.digits[:point] + "." + d.digits[point:]
	default:
		return d.sign + "0." + strings.Repeat("0", -point) + d.digits
	}
}

// NumberText returns a number as JSON writes it, and false for any other value.
func NumberText(value any) (string, bool) {
	switch value.(type) {
	case float64, json.Number:
		text, err := json.Marshal(value)
		return string(text), err == nil
	}
	return "", false
}
