//go:build unix

package firstuse_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestFmtKeepsOwnersAndHardLinks(t *testing.T) {
	u := newUser(t)
	owner, group := os.Getuid(), os.Getgid()
	if owner == 0 { // only root can give a file away
		owner, group = 1234, 5678
	}
	names := []string{"alone.hcl", "linked.hcl"}
	for _, name := range names {
		u.write(name, untidy+"b       =       1\n")
		u.must(os.Chown(filepath.Join(u.dir, name), owner, group))
		u.must(os.Chmod(filepath.Join(u.dir, name), 0o664))
	}
	u.must(os.Link(filepath.Join(u.dir, "linked.hcl"), filepath.Join(u.dir, "twin")))
	u.run(0, "fmt")
	for _, name := range append(names, "twin") {
		var stat syscall.Stat_t
		u.must(syscall.Stat(filepath.Join(u.dir, name), &stat))
		if got := u.read(name); got != tidy+"b = 1\n" || int(stat.Uid) != owner || int(stat.Gid) != group || stat.Mode&0o777 != 0o664 {
			t.Errorf("%s is %d:%d with mode %o, and holds %q", name, stat.Uid, stat.Gid, stat.Mode, got)
		}
	}
	if left, _ := os.ReadDir(u.dir); len(left) != 3 {
		t.Errorf("a draft was left: %v", left)
	}
}
