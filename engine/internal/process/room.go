package process

import (
	"errors"
	"os"
)

// TempFile makes a temporary file that does not outlive a killed runner.
func TempFile() (*os.File, error) { return os.CreateTemp("", tempPrefix()) }

// CheckRoom returns an error unless a little can be written where trials have their folders.
func CheckRoom() error {
	probe, err := TempFile()
	if err != nil {
		return err
	}
	defer os.Remove(probe.Name())
	_, err = probe.Write(make([]byte, 4096))
	return errors.Join(err, probe.Close())
}
