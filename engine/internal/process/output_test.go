package process

import (
	"io"
	"os"
	"testing"

	"github.com/preflight/preflight/engine/record"
)

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { panic("broken") }

func TestAPanicWhileReadingOutputReachesWhoeverWaits(t *testing.T) {
	for out, want := range map[io.Writer]any{brokenWriter{}: "broken", io.Discard: nil} {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		c := newCapture(pipe{reader: reader}, record.NewRedactor(nil), out)
		_, _ = writer.WriteString("hello")
		_ = writer.Close()
		func() {
			defer func() {
				if got := recover(); got != want {
					t.Errorf("recovered %v, want %v", got, want)
				}
			}()
			c.finish("stdout", new([]record.Leak))
		}()
	}
}
