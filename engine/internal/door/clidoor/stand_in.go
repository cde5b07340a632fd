package clidoor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/kballard/go-shellquote"
)

// standInArg, as its first argument, makes this program a stand-in.
const standInArg = "preflight-stand-in"

// WriteStandIn puts a script for the program in dir. It holds all that it needs, so it runs with any environment.
func WriteStandIn(dir, program, preflight, url string) error {
	name, script := program, "#!/bin/sh\nexec "+shellquote.Join(preflight, standInArg, url, program)+" \"$@\"\n"
	if runtime.GOOS == "windows" {
		name, script = program+".cmd", fmt.Sprintf("@\"%s\" %s %s %s %%*\r\n", preflight, standInArg, url, program)
	}
	// Another trial's fork would keep the file open for writing, and Linux does not run such a file.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700)
}

// WriteLoginFiles puts dir first on PATH again in a login shell, whose system-wide profile resets PATH.
func WriteLoginFiles(home, dir string) error {
	line := []byte("export PATH=" + shellquote.Join(dir) + `:"$PATH"` + "\n")
	return errors.Join(os.WriteFile(filepath.Join(home, ".profile"), line, 0o600), os.WriteFile(filepath.Join(home, ".zprofile"), line, 0o600))
}

// RunStandIn returns at once, unless a stand-in's script started this process. Then it never does.
func RunStandIn() {
	if len(os.Args) < 4 || os.Args[1] != standInArg {
		return
	}
	words := os.Args[3:]
	out, err := send(os.Args[2], words)
	if err != nil {
		out = output{Code: 1, Stderr: words[0] + ": Preflight stands in for this program, and its trial does not answer.\n"}
	}
	_, _ = io.WriteString(os.Stdout, out.Stdout)
	_, _ = io.WriteString(os.Stderr, out.Stderr)
	os.Exit(out.Code)
}

func send(url string, words []string) (out output, err error) {
	// Without keep-alives, Go never sends a call twice; and no proxy belongs on loopback.
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post(url, "application/octet-stream", strings.NewReader(strings.Join(words, separator)))
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return out, fmt.Errorf("status %d", response.StatusCode)
	}
	err = json.NewDecoder(response.Body).Decode(&out)
	return out, err
}
