package isolation

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	fileWrites   = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	folderWrites = fileWrites | unix.LANDLOCK_ACCESS_FS_REFER | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// CheckLandlock returns nil if [Restrict] works on this machine.
func CheckLandlock() error {
	if !served {
		return errNotServed
	}
	_, err := refusableWrites()
	return err
}

func refusableWrites() (uint64, error) {
	switch version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); {
	case errno != 0:
		return 0, fmt.Errorf("the kernel has no Landlock: %w", errno)
	case version == 1:
		return 0, errors.New("before Linux 5.19, Landlock lets no file move between folders")
	case version == 2:
		return folderWrites &^ unix.LANDLOCK_ACCESS_FS_TRUNCATE, nil
	}
	return folderWrites, nil
}

// Restrict changes a command so that it can write only to devices and under those absolute paths.
// Landlock cannot be undone, so the command becomes this program, which restricts itself and then becomes the original.
func Restrict(cmd *exec.Cmd, writable []string) error {
	if err := unix.Access(cmd.Path, unix.X_OK); err != nil {
		return err
	}
	cmd.Path, cmd.Args = self, slices.Concat([]string{restrictorName}, writable, []string{"--", cmd.Path}, cmd.Args)
	return nil
}

func runRestricted(args []string) {
	runtime.LockOSThread()
	end := slices.Index(args, "--")
	err := errors.New("no program is named")
	if end >= 0 && len(args) > end+2 {
		if err = restrictThread(args[:end]); err == nil {
			err = syscall.Exec(args[end+1], args[end+2:], os.Environ())
		}
	}
	fmt.Fprintln(os.Stderr, "preflight: cannot start the agent under Landlock:", err)
	os.Exit(126)
}

func restrictThread(writable []string) error {
	refused, err := refusableWrites()
	if err != nil {
		return err
	}
	// The attributes begin with the rights over files, and the kernel takes those alone.
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&refused)), unsafe.Sizeof(refused), 0)
	if errno != 0 {
		return errno
	}
	_, _ = allow(ruleset, "/dev", refused&fileWrites), allow(ruleset, sharedMemory, refused) // a container may lack either
	for _, path := range writable {
		if err := allow(ruleset, path, refused); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allow(ruleset uintptr, path string, access uint64) error {
	file, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		access &= fileWrites
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(file)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
