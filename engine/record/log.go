package record

import (
	"bufio"
	"bytes"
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
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	n, err := l.file.WriteAt(append(line, '\n'), l.size)
	if err != nil {
		return errors.Join(err, l.file.Truncate(l.size))
	}
	l.size += int64(n)
	return nil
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
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return
		} else if err != nil {
			yield(nil, err)
			return
		}
		defer func() { _ = file.Close() }()
		lines := bufio.NewReaderSize(file, 64<<10)
		for number := 1; ; number++ {
			line, err := lines.ReadBytes('\n')
			if errors.Is(err, io.EOF) {
				return // a last line with no newline was torn by a crash, and never counted
			}
			entry := new(T)
			if err == nil {
				err = jsonvalue.Unmarshal(line, entry)
			}
			if err != nil {
				yield(nil, fmt.Errorf("%s:%d is damaged: %w", path, number, err))
				return
			}
			if !yield(entry, nil) {
				return
			}
		}
	}
}
