package condition

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/preflight/preflight/spec/jsonvalue"
)

const (
	maxSafe   = 1 << 53 // a float64 holds every integer up to here
	maxDigits = 10_000  // of a number that is calculated with
)

var (
	errTooManyDigits = fmt.Errorf("arithmetic is limited to numbers of %d digits", maxDigits)
	errZeroDivisor   = errors.New("it divides by 0; test the divisor first, as in n > 0 && total / n > 5")

	numeral = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
)

// isNumber takes JSON's two forms of number, and the integers that literals and Expr's functions give.
func isNumber(value any) bool {
	switch value.(type) {
	case float64, json.Number, int, int64:
		return true
	}
	return false
}

// numberIn returns the number that a text reads as.
func numberIn(text string) (number any, ok bool) {
	text = strings.TrimSpace(text)
	if !numeral.MatchString(text) {
		return nil, false
	}
	return jsonvalue.Number(strings.TrimPrefix(text, "+")), true
}

// nearest returns the float64 that is nearest to a number.
func nearest(number any) float64 {
	switch n := number.(type) {
	case int:
		return float64(n)
	case int64:
		return float64(n)
	case json.Number:
		f, _ := n.Float64() // infinite if it is out of range
		return f
	}
	return number.(float64)
}

// smallWhole returns a number that a float64 can add and multiply without rounding.
func smallWhole(number any) (float64, bool) {
	if _, long := number.(json.Number); long {
		return 0, false
	}
	f := nearest(number)
	return f, f == math.Trunc(f) && math.Abs(f) < maxSafe
}

// exact returns the number that was written: 0.1 is a tenth, and not the float64 nearest to it.
func exact(number any) (*big.Rat, error) {
	text := fmt.Sprint(number)
	_, exponent, _ := strings.Cut(text, "e")
	if n, _ := strconv.Atoi(exponent); len(text) > maxDigits || n > maxDigits || n < -maxDigits {
		return nil, errTooManyDigits
	}
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil, fmt.Errorf("%s is not a finite number", text)
	}
	return r, nil
}

// fromExact returns a number in the form that jsonvalue gives it. Only one with no last digit, such as a third, is rounded.
func fromExact(r *big.Rat) (any, error) {
	if max(r.Num().BitLen(), r.Denom().BitLen()) > maxDigits*10/3 {
		return nil, errTooManyDigits
	}
	places, ends := r.FloatPrec()
	if !ends {
		if f, _ := r.Float64(); f != 0 && math.Abs(f) < 1e9 {
			return f, nil
		}
		places = 16
	}
	return jsonvalue.Number(r.FloatString(places)), nil
}

// Key returns a value that is == for equal numbers, and any other value as it is.
func Key(value any) any {
	if !isNumber(value) {
		return value
	}
	if long, ok := value.(json.Number); ok && !strings.Contains(string(long), "e") {
		return value
	} else if f := nearest(value); !ok && math.Abs(f) < maxSafe {
		return f
	}
	if r, err := exact(value); err == nil {
		if key, err := fromExact(r); err == nil {
			return key
		}
	}
	return value
}

func compareNumbers(a, b any) (int, error) {
	x, y := nearest(a), nearest(b)
	if x != y || a == b || Key(a) == Key(b) {
		return cmp.Compare(x, y), nil
	}
	if s, t := fmt.Sprint(a), fmt.Sprint(b); !strings.ContainsAny(s+t, ".e") && x != 0 {
		// Integers of one sign are in the order of their digits, however many.
		return int(math.Copysign(1, x)) * cmp.Or(cmp.Compare(len(s), len(t)), strings.Compare(s, t)), nil
	}
	r, s, err := exactPair(a, b)
	if err != nil {
		return 0, err
	}
	return r.Cmp(s), nil
}

func exactPair(a, b any) (x, y *big.Rat, err error) {
	if x, err = exact(a); err == nil {
		y, err = exact(b)
	}
	return x, y, err
}

// calculate applies one of + - * / % ** to two numbers.
func calculate(operator string, a, b any) (any, error) {
	if result, ok := calculateSmall(operator, a, b); ok {
		return result, nil
	}
	x, y, err := exactPair(a, b)
	if err != nil {
		return nil, err
	} else if y.Sign() == 0 && (operator == "/" || operator == "%") {
		return nil, errZeroDivisor
	}
	switch operator {
	case "+":
		x.Add(x, y)
	case "-":
		x.Sub(x, y)
	case "*":
		if isRounded(a) || isRounded(b) {
			return finite(nearest(a) * nearest(b)) // so that 100 / 3 * 3 is 100
		}
		x.Mul(x, y)
	case "/":
		x.Quo(x, y)
	case "%":
		x.Sub(x, y.Mul(y, truncate(new(big.Rat).Quo(x, y))))
	default:
		return power(x, y)
	}
	return fromExact(x)
}

// calculateSmall is the quick way, for the whole numbers that most sums are of.
func calculateSmall(operator string, a, b any) (any, bool) {
	x, wholeX := smallWhole(a)
	y, wholeY := smallWhole(b)
	switch {
	case !wholeX || !wholeY:
		return nil, false
	case operator == "+":
		x += y
	case operator == "-":
		x -= y
	case operator == "*":
		x *= y
	case operator == "%" && y != 0:
		x = math.Mod(x, y)
	default:
		return nil, false
	}
	_, intA := a.(int)
	_, intB := b.(int)
	if math.Abs(x) >= maxSafe {
		return nil, false
	} else if intA && intB {
		return int(x), true
	}
	return float64(int64(x)), true // which is never -0
}

// isRounded reports whether a number fills a float64 with decimals, as a quotient with no last digit does.
func isRounded(number any) bool {
	f, ok := number.(float64)
	whole, decimals, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'f', -1, 64), ".")
	return ok && len(decimals) > 6 && len(strings.TrimLeft(whole+decimals, "0")) > 15
}

func power(x, y *big.Rat) (any, error) {
	base, _ := x.Float64()
	exponent, _ := y.Float64()
	switch tooLong := float64(max(x.Num().BitLen(), x.Denom().BitLen())-1)*math.Abs(exponent) > maxDigits*10/3; {
	case x.Sign() == 0 && y.Sign() < 0:
		return nil, errZeroDivisor
	case tooLong && x.IsInt() && y.IsInt():
		return nil, errTooManyDigits
	case tooLong || !y.IsInt():
		return finite(math.Pow(base, exponent))
	case y.Sign() < 0:
		x.Inv(x)
	}
	n := new(big.Int).Abs(y.Num())
	return fromExact(new(big.Rat).SetFrac(new(big.Int).Exp(x.Num(), n, nil), new(big.Int).Exp(x.Denom(), n, nil)))
}

func finite(f float64) (any, error) {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return nil, fmt.Errorf("its arithmetic gives %v, which is not a finite number", f)
	}
	return Key(f), nil
}

func truncate(r *big.Rat) *big.Rat { return r.SetInt(new(big.Int).Quo(r.Num(), r.Denom())) }

func floor(r *big.Rat) *big.Rat { return r.SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

func ceil(r *big.Rat) *big.Rat { return r.Neg(floor(r.Neg(r))) }

// round takes a half away from zero.
func round(r *big.Rat) *big.Rat { return truncate(r.Add(r, big.NewRat(int64(r.Sign()), 2))) }
