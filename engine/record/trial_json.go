package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// PackFrom is the size in bytes of a large trial. Its results are [jsonvalue.Packed], and it is read a call at a time.
const PackFrom = 1 << 20

// encode writes the trial as JSON, a call at a time, so that its text is never in memory whole. Write errors stay in w.
func (t *Trial) encode(w *bufio.Writer) error {
	head, err := json.Marshal(struct {
		*Trial
		Calls  []Call  `json:"calls,omitempty"`
		Parked []Trial `json:"parked,omitempty"`
	}{Trial: t})
	if err != nil {
		return err
	}
	_, _ = w.Write(bytes.TrimSuffix(head, []byte("}")))
	err = encodeList(w, "calls", t.Calls, func(c *Call, w *bufio.Writer) error {
		text, err := json.Marshal(c)
		_, _ = w.Write(text)
		return err
	})
	if err == nil && len(t.Parked) > 0 {
		err = encodeList(w, "parked", t.Parked, (*Trial).encode)
	}
	_ = w.WriteByte('}')
	return err
}

func encodeList[T any](w *bufio.Writer, name string, items []T, encode func(*T, *bufio.Writer) error) error {
	fmt.Fprintf(w, ",%q:[", name)
	for i := range items {
		if i > 0 {
			_ = w.WriteByte(',')
		}
		if err := encode(&items[i], w); err != nil {
			return err
		}
	}
	_ = w.WriteByte(']')
	return nil
}

// decodeLarge reads a line that holds one trial, and leaves its results packed.
func (t *Trial) decodeLarge(line io.Reader) error {
	decoder := json.NewDecoder(line)
	decoder.UseNumber()
	if err := t.decode(decoder); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("it goes on after the trial")
	}
	return nil
}

func (t *Trial) decode(decoder *json.Decoder) error {
	others := map[string]json.RawMessage{}
	err := decodeEach(decoder, '{', func() error {
		switch name, err := decoder.Token(); {
		case err != nil:
			return err
		case name == "calls":
			t.Calls = []Call{}
			return decodeEach(decoder, '[', func() error {
				t.Calls = append(t.Calls, Call{})
				return t.Calls[len(t.Calls)-1].decode(decoder)
			})
		case name == "parked":
			return decodeEach(decoder, '[', func() error {
				t.Parked = append(t.Parked, Trial{})
				return t.Parked[len(t.Parked)-1].decode(decoder)
			})
		default:
			var value json.RawMessage
			err := decoder.Decode(&value)
			others[fmt.Sprint(name)] = value
			return err
		}
	})
	if err != nil {
		return err
	}
	text, err := json.Marshal(others)
	if err != nil {
		return err
	}
	return jsonvalue.Unmarshal(text, t)
}

// decodeEach reads a list or an object, of which null is an empty one.
func decodeEach(decoder *json.Decoder, opening json.Delim, item func() error) error {
	if token, err := decoder.Token(); err != nil || token == nil {
		return err
	} else if token != opening {
		return fmt.Errorf("it has no %s where one belongs", opening)
	}
	for decoder.More() {
		if err := item(); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

func (c *Call) decode(decoder *json.Decoder) error {
	stored := struct {
		*Call
		Result json.RawMessage `json:"result"`
	}{Call: c}
	if err := decoder.Decode(&stored); err != nil {
		return err
	}
	if c.Actual != nil {
		c.Actual.Result = jsonvalue.Pack(jsonvalue.Normalize(c.Actual.Result))
	}
	switch text := stored.Result; {
	case len(text) == 0:
		return nil
	case text[0] == '{' || text[0] == '[':
		c.Result = jsonvalue.Packed(text)
		return nil
	default:
		return jsonvalue.Unmarshal(text, &c.Result)
	}
}
