package process

import (
	"path/filepath"
	"slices"
	"strings"
)

// essential are the variables without which Windows programs do not start, find each other or open a socket.
var essential = []string{"PATH", "PATHEXT", "SystemRoot", "SystemDrive", "windir", "ComSpec", "ProgramData", "ProgramFiles", "ProgramFiles(x86)", "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS"}

func sameVariable(a, b string) bool { return strings.EqualFold(a, b) }

// addSystemVariables gives Windows' names for the trial's own folders, and what it needs from the shell, where case does not count.
func (s Setting) addSystemVariables(env map[string]string) {
	env["USERPROFILE"], env["TEMP"], env["TMP"] = s.Folder.Home, s.Folder.Temp, s.Folder.Temp
	env["APPDATA"], env["LOCALAPPDATA"] = filepath.Join(s.Folder.Home, "AppData", "Roaming"), filepath.Join(s.Folder.Home, "AppData", "Local")
	for _, wanted := range slices.Concat(essential, s.Agent.PassEnv) {
		for name, value := range s.Shell {
			if sameVariable(name, wanted) {
				env[wanted] = value
			}
		}
	}
}
