//go:build !linux

package isolation

import (
	"errors"
	"os"
	"os/exec"
)

var errNotLinux = errors.New("only Linux can isolate an agent")

// Serve does nothing here.
func Serve() {}

// CheckLandlock always fails here.
func CheckLandlock() error { return errNotLinux }

// Restrict always fails here.
func Restrict(*exec.Cmd, []string) error { return errNotLinux }

// A Keeper cannot be started here, so none of its methods is ever called.
type Keeper struct{}

// StartKeeper always fails here.
func StartKeeper(string) (*Keeper, error) { return nil, errNotLinux }

func (*Keeper) Open(View) ([]Layer, error)                 { return nil, errNotLinux }
func (*Keeper) Start(Program, []*os.File, *Outbound) error { return errNotLinux }
func (*Keeper) Wait() int                                  { return -1 }
func (*Keeper) Terminate()                                 {}
func (*Keeper) Kill()                                      {}
func (*Keeper) CloseView() error                           { return errNotLinux }
func (*Keeper) Close()                                     {}

func opaque(string) bool { return false }
