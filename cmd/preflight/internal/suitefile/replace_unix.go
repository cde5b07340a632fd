//go:build unix

package suitefile

import (
	"os"
	"syscall"
)

// takeIdentity gives the draft the old file's owner, group and mode, and reports whether it can now take its place.
// It cannot if the old file has other hard links, or an owner that this user may not give files to.
func takeIdentity(draft *os.File, old os.FileInfo) bool {
	stat, ok := old.Sys().(*syscall.Stat_t)
	if !ok || stat.Nlink > 1 {
		return false
	}
	if err := draft.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
		return false
	}
	return draft.Chmod(old.Mode()) == nil
}
