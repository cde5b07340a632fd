package process

import (
	"os"

	"golang.org/x/sys/unix"
)

// newPipe is os.Pipe for a writer that only a child uses, and that so need not be polled (BenchmarkScenarios).
func newPipe() (pipe, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return pipe{}, os.NewSyscallError("pipe2", err)
	}
	_, _ = unix.FcntlInt(uintptr(ends[0]), unix.F_SETFL, unix.O_NONBLOCK)
	return pipe{os.NewFile(uintptr(ends[0]), "|0"), os.NewFile(uintptr(ends[1]), "|1")}, nil
}
