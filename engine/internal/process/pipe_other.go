//go:build !linux

package process

import "os"

func newPipe() (p pipe, err error) {
	p.reader, p.writer, err = os.Pipe()
	return p, err
}
