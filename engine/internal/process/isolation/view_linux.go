package isolation

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	sharedMemory = "/dev/shm"
	opaqueMark   = "user.overlay.opaque"
)

// prepareMounts makes what every view has in common, and tries what each will need.
func prepareMounts(scratch string) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("cannot mount in a user namespace: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("cannot mount /proc in a user namespace: %w", err)
	}
	files, err := mountMemory(scratch)
	if err != nil {
		return err
	}
	defer files.Close()
	for path, text := range resolverFiles() {
		ours := filepath.Join(scratch, filepath.Base(path))
		if err := errors.Join(os.WriteFile(ours, []byte(text), 0o644), replace(path, ours)); err != nil {
			return err
		}
	}
	probe := filepath.Join(scratch, "probe")
	if err := errors.Join(os.Mkdir(probe, 0o700), unix.Setxattr(probe, "user.probe", []byte("y"), 0)); err != nil {
		return fmt.Errorf("tmpfs has no user attributes before Linux 6.6: %w", err)
	}
	if err := mountOverlay(probe, upperOf(files, 0)); err != nil {
		return fmt.Errorf("cannot mount an overlay in a user namespace: %w", err)
	}
	return unix.Unmount(probe, unix.MNT_DETACH)
}

// openView moves this thread to a new mount namespace, and returns the folder of its layers.
func openView(view View, scratch string) (_ *os.File, err error) {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return nil, fmt.Errorf("cannot make a mount namespace: %w", err)
	}
	mounts := map[string]func() error{}
	for _, path := range view.Writable {
		// A copy that is taken now stays writable.
		tree, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		if err != nil {
			return nil, fmt.Errorf("cannot keep %s writable: %w", path, err)
		}
		defer unix.Close(tree)
		mounts[path] = func() error { return unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH) }
	}
	if !slices.Contains(view.Writable, "/") {
		if err := makeReadOnly(); err != nil {
			return nil, fmt.Errorf("cannot make the files read-only: %w", err)
		}
	}
	layers, err := mountMemory(scratch)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = layers.Close()
		}
	}()
	for i, folder := range view.Private {
		mounts[folder] = func() error {
			// The kernel refuses a folder with a mount in it, or on some file systems. It then stays read-only.
			if err := mountOverlay(folder, upperOf(layers, i)); !errors.Is(err, unix.EINVAL) {
				return err
			}
			return nil
		}
	}
	if info, err := os.Lstat(sharedMemory); err == nil && info.IsDir() && !AnyWithin(slices.Collect(maps.Keys(mounts)), sharedMemory) {
		mounts[sharedMemory] = func() error { return mountSharedMemory(layers) }
	}
	// A folder comes before those in it, which it would hide.
	for _, path := range slices.SortedFunc(maps.Keys(mounts), func(a, b string) int { return cmp.Compare(len(a), len(b)) }) {
		if err := mounts[path](); err != nil {
			return nil, fmt.Errorf("cannot mount %s: %w", path, err)
		}
	}
	for path, with := range view.Replaced {
		if err := replace(path, with); err != nil {
			return nil, err
		}
	}
	return layers, nil
}

// mountSharedMemory uses a folder beside the layers, which costs less than another tmpfs.
func mountSharedMemory(layers *os.File) error {
	own := fmt.Sprintf("/proc/self/fd/%d/shm", layers.Fd())
	return cmp.Or(os.Mkdir(own, 0o700), unix.Chmod(own, 0o1777), unix.Mount(own, sharedMemory, "", unix.MS_BIND, ""))
}

func makeReadOnly() error {
	err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	if err != nil || os.Geteuid() == 0 { // root could change the machine's kernel through /proc
		return err
	}
	// An agent's own sandbox, such as a browser's, writes there.
	return unix.MountSetattr(unix.AT_FDCWD, "/proc", 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY})
}

func mountMemory(at string) (*os.File, error) {
	if err := unix.Mount("tmpfs", at, "tmpfs", 0, "mode=0700"); err != nil {
		return nil, fmt.Errorf("cannot mount a tmpfs on %s: %w", at, err)
	}
	return os.Open(at)
}

// upperOf names a layer by way of an open folder, which works from any mount namespace and under any later mount.
func upperOf(layers *os.File, index int) string {
	return fmt.Sprintf("/proc/self/fd/%d/%d", layers.Fd(), index)
}

func mountOverlay(folder, upper string) error {
	lower, err := unix.Open(folder, unix.O_PATH|unix.O_CLOEXEC, 0) // its name may hold a comma or a colon
	if err != nil {
		return err
	}
	defer unix.Close(lower)
	var stat unix.Stat_t
	work := upper + ".work"
	if err := errors.Join(unix.Fstat(lower, &stat), os.Mkdir(upper, 0o700), os.Mkdir(work, 0o700), unix.Chmod(upper, stat.Mode&0o7777|0o700)); err != nil {
		return err
	}
	return unix.Mount("overlay", folder, "overlay", 0, fmt.Sprintf("userxattr,lowerdir=/proc/self/fd/%d,upperdir=%s,workdir=%s", lower, upper, work))
}

func replace(path, with string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := unix.Mount(with, path, "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("cannot put %s in the place of %s: %w", with, path, err)
	}
	return nil
}

// opaque reports whether a folder of an upper layer was removed and made again, and so hides all of the original.
func opaque(folder string) bool {
	value := make([]byte, 1)
	_, err := unix.Getxattr(folder, opaqueMark, value)
	return err == nil && value[0] == 'y'
}
