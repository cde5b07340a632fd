package isolation

import (
	"errors"
	"os"
)

// These are the names under which the program starts itself again.
const (
	keeperName     = "preflight-keeper"
	restrictorName = "preflight-landlock"
	self           = "/proc/self/exe"
)

var (
	served       bool
	errNotServed = errors.New("this program was not built to isolate agents")
)

// Serve never returns in a process that this package started. Nothing can be isolated until it has been called.
func Serve() {
	switch {
	case len(os.Args) == 2 && os.Args[0] == keeperName:
		keep(os.Args[1])
	case len(os.Args) > 1 && os.Args[0] == restrictorName:
		runRestricted(os.Args[1:])
	}
	served = true
}
