// Package isolation keeps a program from the user's files and from the network, on Linux and without privileges.
//
// A [Keeper] is this same program, started as process 1 of new user, mount, PID and network namespaces. It gives
// one trial at a time a [View] of the files, and starts the trial's programs there. The namespaces confine them;
// seccomp only tells the keeper of each connect and listen in time for it to stand at the other end.
//
// Where namespaces are refused, [Restrict] limits a program's writes with Landlock.
package isolation

import "net"

// A View is how a trial sees the files. All that it does not name is read-only. Its paths are absolute, and hold no links.
type View struct {
	// Private folders take writes, which go to a layer of the trial's own.
	Private []string
	// Writable files and folders are the real ones.
	Writable []string
	// Replaced maps a file to the one that is seen in its place. One that does not exist is left out.
	Replaced map[string]string
}

// A Program is what a keeper starts.
type Program struct {
	Path, Dir string
	Args, Env []string
	// Terminal is the descriptor that is to be its controlling terminal, or -1.
	Terminal int
}

// Outbound is what becomes of a program's connections.
type Outbound struct {
	// Take takes over one to a host outside the machine, and returns at once.
	// The host is the name that the program looked up, or else an IP address.
	Take func(conn net.Conn, host string, port int)
	// ReachesLoopback reports whether one to that port of the user's is let through.
	ReachesLoopback func(port int) bool
}

// A Layer holds what a trial wrote in a private folder.
type Layer struct {
	Folder string // the user's own, which is unchanged
	Upper  string // where the writes can be read, until the view is closed
}
