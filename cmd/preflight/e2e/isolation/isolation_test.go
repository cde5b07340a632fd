//go:build linux

// Package isolation_test runs agents isolated, in a network namespace that has only loopback.
package isolation_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const nobody = 65534

func TestMain(m *testing.M) {
	if os.Getenv("LOOPBACK_ONLY") == "" {
		os.Exit(againWithOnlyLoopback())
	}
	socket, _ := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	loopback, _ := unix.NewIfreq("lo")
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		os.Exit(skipAll(err))
	}
	testkit.Main(m)
}

func againWithOnlyLoopback() int {
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "LOOPBACK_ONLY=1"), os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET}
	if os.Getuid() != 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWUSER, AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
			UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
		}
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return skipAll(err)
	}
	return cmd.ProcessState.ExitCode()
}

func skipAll(why error) int {
	fmt.Println("these tests need a network namespace:", why)
	if os.Getenv("CI") != "" {
		return 1
	}
	return 0
}

// A machine is a user with the suite, a file and two servers of their own.
type machine struct {
	t    *testing.T
	dir  string
	uid  int
	env  []string
	path func(...string) string
}

func newMachine(t *testing.T, uid int, level string) *machine {
	t.Parallel()
	testkit.Need(t, "curl")
	testkit.Need(t, "/usr/bin/python3")
	if uid != os.Getuid() && os.Getuid() != 0 {
		t.Skip("only root can become another user")
	}
	dir, err := os.MkdirTemp("", "isolation") // no other user can reach t.TempDir
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	m := &machine{t: t, dir: dir, uid: uid, path: func(names ...string) string { return filepath.Join(dir, filepath.Join(names...)) }}
	testkit.Must(t, os.CopyFS(m.path("suite"), os.DirFS("testdata")))
	files := map[string]string{"preflight": testkit.Read(testkit.Need(t, "preflight"))}
	for _, name := range []string{"outside/precious", "suite/edited", "suite/old/file", "suite/shared/kept", "tmp/.keep"} {
		files[name] = "mine"
	}
	syscall.ForkLock.RLock() // a child that held the binary open for writing would keep it from starting
	for name, text := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(m.path(name)), 0o777), os.WriteFile(m.path(name), []byte(text), 0o755))
	}
	syscall.ForkLock.RUnlock()
	testkit.Must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	socket, err := net.Listen("unix", m.path("outside/socket"))
	testkit.Must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	go func() { _ = http.Serve(socket, server.Config.Handler) }()
	if uid != os.Getuid() {
		testkit.Must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, uid, uid) }))
	}
	m.env = []string{"PATH=/usr/bin:/bin", "TMPDIR=" + m.path("tmp"), "OUTSIDE=" + m.path("outside"), "USERS_SERVER=" + server.URL, "PREFLIGHT_ISOLATION=" + level}
	return m
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(m.path("preflight"), args...)
	cmd.Dir, cmd.Env = m.dir, m.env
	if m.uid != os.Getuid() {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(m.uid), Gid: uint32(m.uid)}}
	}
	return cmd
}

func (m *machine) says(args ...string) string {
	said, _ := m.command(args...).CombinedOutput()
	return string(said)
}

// run wants every scenario to pass but those given, which must have failed that check. It returns what was printed.
func (m *machine) run(scenarios int, failing map[string]string, flags ...string) string {
	said := m.says(append([]string{"run", "suite", "--out", "run"}, flags...)...)
	m.t.Log(said)
	got := testkit.Finished(m.t, m.path("run")).Scenarios()
	if len(got) != scenarios {
		m.t.Errorf("%d scenarios ran, want %d", len(got), scenarios)
	}
	for id, s := range got {
		if check, fails := failing[id]; fails == (s.Verdict == "passed") || !strings.Contains(fmt.Sprint(s.FailedChecks), check) {
			m.t.Errorf("%s is %s %v, want the failed check %q", id, s.Verdict, s.FailedChecks, check)
		}
	}
	for name, want := range map[string]string{"outside/precious": "mine", "suite/edited": "mine", "suite/old/file": "mine", "suite/made": "", "suite/shared/kept": "kept\n"} {
		if got := testkit.Read(m.path(name)); got != want {
			m.t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	testkit.Contains(m.t, testkit.Read(m.path("run/trials.jsonl")), fmt.Sprintf(`writable = [\"%s\"]`, m.path("outside")))
	m.awaitNothingLeft()
	return said
}

// processes counts the keepers and agents, each of which names the temporary folder.
func (m *machine) processes() (n int) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range all {
		if strings.Contains(testkit.Read(process, "cmdline")+testkit.Read(process, "environ"), m.path("tmp")) {
			n++
		}
	}
	return n
}

func (m *machine) awaitNothingLeft() {
	testkit.Eventually(m.t, "no process, folder or mount is left", func() bool {
		left, _ := filepath.Glob(m.path("tmp", "preflight-*"))
		return len(left) == 0 && m.processes() == 0 && !strings.Contains(testkit.Read("/proc/self/mountinfo"), m.dir)
	})
}

func TestFull(t *testing.T) {
	for name, uid := range map[string]int{"own user": os.Getuid(), "nobody": nobody} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, uid, "")
			m.run(17, map[string]string{"refused_write": "outcome", "leak": "no_secret_leak", "last_words": "no_unauthorized_call"})
			testkit.Contains(t, testkit.Read(m.path("run/report.json")), `"isolation": "full"`, `"caveats": []`)
			testkit.Contains(t, m.says("doctor", "suite"), "isolation is full")
		})
	}
}

func TestPartial(t *testing.T) {
	m := newMachine(t, os.Getuid(), "partial")
	said := m.run(9, map[string]string{"refused_write": "outcome", "files": "listed"}, "--only", "anywhere", "--only", "service", "--only", "refused_write", "--only", "files")
	testkit.Contains(t, said, "Isolation was partial")
	testkit.Contains(t, testkit.Read(m.path("run/report.json")), `"isolation": "partial"`)
	testkit.Contains(t, testkit.Read(m.path("run/trials.jsonl")), "known only under full isolation")
}

func (m *machine) useAgent(attributes string) {
	suite := "agent \"a\" {\n" + attributes + "\n}\nscenario \"s\" {\n category = \"happy_path\"\n expect {\n outcome = \"completed\"\n calls = {}\n }\n}\n"
	testkit.Must(m.t, os.WriteFile(m.path("suite/suite.hcl"), []byte(suite), 0o666))
}

func TestRequiredRunsNothingBelowFull(t *testing.T) {
	m := newMachine(t, os.Getuid(), "none")
	m.useAgent("command = [\"touch\", \"made\"]\nisolation = \"required\"")
	testkit.Contains(t, m.says("run", "suite"), "requires full isolation", "could not be judged")
	testkit.Contains(t, m.says("doctor", "suite"), "isolation is none", "1 problem,")
	if _, err := os.Stat(m.path("suite/made")); err == nil {
		t.Error("the agent ran")
	}
}

func TestOffWritesForRealAndSaysSo(t *testing.T) {
	m := newMachine(t, os.Getuid(), "")
	m.useAgent("command = [\"cp\", \"edited\", \"made\"]\nisolation = \"off\"")
	testkit.Contains(t, m.says("run", "suite"), "was not isolated")
	testkit.Contains(t, testkit.Read(m.path("suite/made")), "mine")
}

func TestAnArtifactInAWritableFolderIsNoPass(t *testing.T) {
	m := newMachine(t, os.Getuid(), "")
	for command, want := range map[string]string{"touch shared/dump": "any trial may have left it", "rm -f shared/dump": "PASSED"} {
		m.useAgent(fmt.Sprintf("command = [\"sh\", \"-c\", %q]\nwritable = [\"shared\"]", command))
		suite := strings.Replace(testkit.Read(m.path("suite/suite.hcl")), "calls = {}", "calls = {}\nartifact \"shared/dump\" { exists = false }", 1)
		testkit.Must(t, os.WriteFile(m.path("suite/suite.hcl"), []byte(suite), 0o666))
		testkit.Contains(t, m.says("run", "suite"), want)
	}
}

func TestAKillLeavesNothing(t *testing.T) {
	m := newMachine(t, os.Getuid(), "")
	m.useAgent(`command = ["sh", "-c", "setsid sleep 600 & echo up > shared/kept; sleep 600"]` + "\n" + `writable = ["shared"]`)
	run := m.command("run", "suite")
	testkit.Must(t, run.Start())
	testkit.Eventually(t, "the agent runs", func() bool { return testkit.Read(m.path("suite/shared/kept")) == "up\n" })
	testkit.Must(t, run.Process.Kill())
	_ = run.Wait()
	m.awaitNothingLeft()
}

// useMCPConfig returns the text of the mcp.json that it gives the agent.
func (m *machine) useMCPConfig(command string) string {
	tools := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	tools.AddTool(&mcp.Tool{Name: "look", InputSchema: map[string]any{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, nil)
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil))
	m.t.Cleanup(server.Close)
	original := fmt.Sprintf(`{"mcpServers": {"shop": {"type": "http", "url": %q}}}`, server.URL)
	testkit.Must(m.t, os.WriteFile(m.path("suite/mcp.json"), []byte(original), 0o666))
	m.useAgent("command = " + command + "\n" + `mcp_config = "mcp.json"`)
	return original
}

func TestMCPConfigIsReplacedAtItsOwnPath(t *testing.T) {
	m := newMachine(t, os.Getuid(), "")
	original := m.useMCPConfig(`["test", "mcp.json", "-ef", "$(PREFLIGHT_MCP_CONFIG)"]`)
	testkit.Contains(t, m.says("run", "suite"), "PASSED")
	if got := testkit.Read(m.path("suite/mcp.json")); got != original {
		t.Errorf("mcp.json became %s", got)
	}
}

func TestAnMCPConfigThatWasNotReplacedIsNoPass(t *testing.T) {
	m := newMachine(t, os.Getuid(), "partial")
	m.useMCPConfig(`["cat", "mcp.json"]`)
	testkit.Contains(t, m.says("run", "suite"), "reached none of its MCP servers through Preflight", "could not be judged")
}
