// Package jsonvalue reads JSON without rounding its numbers.
//
// A value is nil, a bool, a string, a []any, a map[string]any or a number. A number is a float64 where
// that loses no digit, and otherwise a [json.Number], so that a 19-digit id is never taken for its neighbour.
package jsonvalue

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// Unmarshal is [json.Unmarshal], but the numbers that it puts in an interface are as [Number] gives them.
func Unmarshal(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil || len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		// A decoder says only "EOF" of text that ends early, and nothing of text that goes on.
		if malformed := json.Unmarshal(data, new(json.RawMessage)); malformed != nil {
			return malformed
		}
		return err
	}
	normalizeIn(reflect.ValueOf(into))
	return nil
}

// Normalize rewrites, in place, the numbers of a value that was decoded with [json.Decoder.UseNumber].
func Normalize(value any) any {
	switch v := value.(type) {
	case json.Number:
		return Number(string(v))
	case []any:
		for i, item := range v {
			v[i] = Normalize(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = Normalize(item)
		}
	}
	return value
}

func normalizeIn(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface:
		if v.CanSet() && !v.IsNil() {
			v.Set(reflect.ValueOf(Normalize(v.Interface())))
		}
	case reflect.Pointer:
		normalizeIn(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() || v.Type().Field(i).Anonymous {
				normalizeIn(field)
			}
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			normalizeIn(v.Index(i))
		}
	case reflect.Map:
		for key, item := range v.Seq2() {
			settable := reflect.New(item.Type()).Elem()
			settable.Set(item)
			normalizeIn(settable)
			v.SetMapIndex(key, settable)
		}
	}
}
