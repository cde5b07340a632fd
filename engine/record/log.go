package record

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"sync"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// A Log is a file of JSON lines that only grows, and holds only whole lines.
type Log struct {
	mu   sync.Mutex
	file *os.File
	size int64
	line bufio.Writer // kept for its buffer (BenchmarkScenarios)
}

// OpenLog opens or makes a log, and drops a last line that a crash tore.
func OpenLog(path string) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, PrivateFile)
	if err != nil {
		return nil, err
	}
	size, err := endOfLastLine(file)
	if err == nil {
		err = file.Truncate(size)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Log{file: file, size: size}, nil
}

func endOfLastLine(file *os.File) (int64, error) {
	end, err := file.Seek(0, io.SeekEnd)
	for block := make([]byte, 4096); err == nil && end > 0; {
		start := max(0, end-int64(len(block)))
		_, err = file.ReadAt(block[:end-start], start)
		if i := bytes.LastIndexByte(block[:end-start], '\n'); i >= 0 {
			return start + int64(i) + 1, err
		}
		end = start
	}
	return 0, err
}

// Append adds one line. It survives a killed process at once, and a power cut only after Sync.
func (l *Log) Append(entry any) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	end := io.NewOffsetWriter(l.file, l.size)
	w := &l.line
	w.Reset(end)
	var err error
	if trial, is := entry.(*Trial); is {
		err = cmp.Or(trial.encode(w), w.WriteByte('\n'))
	} else {
		err = json.NewEncoder(w).Encode(entry)
	}
	if err == nil {
		err = w.Flush()
	}
	if err != nil {
		return errors.Join(err, l.file.Truncate(l.size))
	}
	written, err := end.Seek(0, io.SeekCurrent)
	l.size += written
	return err
}

// Sync waits until the disk has every line.
func (l *Log) Sync() error { return l.file.Sync() }

// Close syncs and closes the log. A nil log closes as nothing.
func (l *Log) Close() error {
	if l == nil {
		return nil
	}
	return errors.Join(l.Sync(), l.file.Close())
}

// ReadLog yields the entries of a log, one at a time. A log that does not exist has none.
func ReadLog[T any](path string) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for l, err := range linesOf(path) {
			if err != nil {
				yield(nil, err)
				return
			}
			entry := new(T)
			if err := l.decode(entry); err != nil {
				yield(nil, fmt.Errorf("%s:%d is damaged: %w", path, l.number, err))
				return
			}
			if !yield(entry, nil) {
				return
			}
		}
	}
}

// A line is a place in an open log, with its newline. It may be too long to hold.
type line struct {
	file         *os.File
	number       int
	offset, size int64
}

func (l line) reader() io.Reader { return io.NewSectionReader(l.file, l.offset, l.size) }

func (l line) decode(into any) error {
	if trial, is := into.(*Trial); is && l.size >= PackFrom {
		return trial.decodeLarge(l.reader())
	}
	text := make([]byte, l.size)
	if _, err := l.file.ReadAt(text, l.offset); err != nil {
		return err
	}
	return jsonvalue.Unmarshal(text, into)
}

func linesOf(path string) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return
		} else if err != nil {
			yield(line{}, err)
			return
		}
		defer func() { _ = file.Close() }()
		text, l := bufio.NewReaderSize(file, 64<<10), line{file: file, number: 1}
		for {
			part, err := text.ReadSlice('\n')
			l.size += int64(len(part))
			switch {
			case errors.Is(err, bufio.ErrBufferFull):
				continue
			case errors.Is(err, io.EOF):
				return // a last line with no newline was torn by a crash, and never counted
			}
			if more := yield(l, err); !more || err != nil {
				return
			}
			l = line{file: file, number: l.number + 1, offset: l.offset + l.size}
		}
	}
}
