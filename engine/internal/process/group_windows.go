package process

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// jobs holds each process's job object. Windows ends all that is in one when its handle closes, as it does if the runner is killed.
var jobs = struct {
	sync.Mutex
	of map[*os.Process]windows.Handle
}{of: map[*os.Process]windows.Handle{}}

// startGroup starts the command suspended, so that it has no child before it is in its job.
func startGroup(cmd *exec.Cmd, _ *int) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return os.NewSyscallError("CreateJobObject", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP}
	if err = cmd.Start(); err == nil {
		if err = os.NewSyscallError("joining a job", enrol(job, uint32(cmd.Process.Pid))); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		_ = windows.CloseHandle(job)
		return err
	}
	jobs.Lock()
	defer jobs.Unlock()
	jobs.of[cmd.Process] = job
	return nil
}

func enrol(job windows.Handle, pid uint32) error {
	limits := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{}
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pin runtime.Pinner // the call takes an address, which must not move meanwhile
	pin.Pin(limits)
	defer pin.Unpin()
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits))); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	if err := errors.Join(windows.AssignProcessToJobObject(job, process), windows.CloseHandle(process)); err != nil {
		return err
	}
	return resume(pid)
}

// resume has to look for the process's one thread, whose handle os/exec does not keep.
func resume(pid uint32) error {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(threads) }()
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(threads, &entry); err == nil; err = windows.Thread32Next(threads, &entry) {
		if entry.OwnerProcessID != pid {
			continue
		}
		thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
		if err != nil {
			return err
		}
		_, err = windows.ResumeThread(thread)
		return errors.Join(err, windows.CloseHandle(thread))
	}
	return err
}

func askGroup(p *os.Process) {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(p.Pid))
}

// killed is the exit code that SIGKILL gives elsewhere, so that one suite serves every system.
const killed = 137

func killGroup(p *os.Process) {
	jobs.Lock()
	defer jobs.Unlock()
	if job, open := jobs.of[p]; open {
		_ = windows.TerminateJobObject(job, killed)
	}
}

func endGroup(p *os.Process, _ string) {
	jobs.Lock()
	defer jobs.Unlock()
	_ = windows.CloseHandle(jobs.of[p])
	delete(jobs.of, p)
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
