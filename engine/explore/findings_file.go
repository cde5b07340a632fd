package explore

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// header is the first line of a file of findings. Its checksum tells that file from one that somebody has edited.
func header(scenarios []byte) []byte {
	sum := sha256.Sum256(scenarios)
	return fmt.Appendf(nil, "# Written by preflight explore (checksum %x). Each scenario fails now, and passes once the agent is fixed.\n", sum[:6])
}

// CheckWritable returns an error unless findings can be written to path, and nobody's work would be lost. It changes nothing.
func CheckWritable(path string) error {
	cannot := func(err error) error {
		return fmt.Errorf("the findings cannot be written: %w; give --write a file in a folder that you can write to", err)
	}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return cannot(err)
		}
		return errors.Join(file.Close(), os.Remove(path))
	} else if err == nil && !info.Mode().IsRegular() {
		return cannot(fmt.Errorf("%s is not a file", path))
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return cannot(err)
	}
	if _, scenarios, _ := bytes.Cut(old, []byte("\n")); len(old) > 0 && !bytes.HasPrefix(old, header(scenarios)) {
		return fmt.Errorf("%s holds text that preflight explore did not write, which would be lost; give --write another name", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return cannot(err)
	}
	return file.Close()
}

// WriteFindings checks the file again, since it may have been edited during the search.
func WriteFindings(path string, scenarios []byte) error {
	if err := CheckWritable(path); err != nil {
		return err
	}
	return os.WriteFile(path, append(header(scenarios), scenarios...), 0o666)
}
