package record

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func FuzzRedactor(f *testing.F) {
	const key = "sk/7a1b+8d \"c9"
	f.Add("Bearer ", "%2", uint8(3))
	f.Add("\\u00", "c2svN2ExYis4ZCAiYzk=\r\n", uint8(0))
	r := NewRedactor(map[string]string{"KEY": key})
	f.Fuzz(func(t *testing.T, before, after string, size uint8) {
		text := before + key + after
		var streamed bytes.Buffer
		stream := r.Stream(&streamed)
		for part := range slices.Chunk([]byte(text), int(size)+1) {
			_, _ = stream.Write(part)
		}
		_ = stream.Close()
		if whole := r.String(text); strings.Contains(whole, key) || streamed.String() != whole || len(stream.Leaks()) == 0 {
			t.Errorf("whole %q, streamed %q, leaks %v", whole, &streamed, stream.Leaks())
		}
	})
}

// FuzzLog checks that whatever a log holds, opening it and adding a line loses no whole line before.
func FuzzLog(f *testing.F) {
	f.Add([]byte("{\"scenario\":\"a\",\"calls\":[{\"tool\":\"t\"}]}\n{\"scen"))
	f.Add([]byte("null\n\x00\x00\n"))
	path := filepath.Join(f.TempDir(), "log")
	count := func() (entries int, damaged bool) {
		for _, err := range ReadLog[Trial](path) {
			if err != nil {
				return entries, true
			}
			entries++
		}
		return entries, false
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		want, damaged := count()
		log, err := OpenLog(path)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = log.file.Close() }()
		if err := log.Append(Trial{}); err != nil {
			t.Fatal(err)
		} else if !damaged {
			want++
		}
		if got, still := count(); got != want || still != damaged {
			t.Errorf("%d entries, want %d; damaged %v, before %v", got, want, still, damaged)
		}
	})
}
