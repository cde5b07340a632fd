package record

import (
	"fmt"
	"strconv"
	"strings"
)

// The defaults, which a command line leaves out.
const (
	DefaultSeed      = 1
	DefaultApprovals = "auto"
)

// Options are what a run was asked for, less its choice of scenarios and its folder. Paths are as they were typed.
// A replay keeps those of the run that it replays.
type Options struct {
	Vars      []string `json:"vars,omitempty"` // NAME=VALUE
	VarFiles  []string `json:"var_files,omitempty"`
	Trials    int      `json:"trials,omitempty"`
	Seed      int64    `json:"seed"`
	Approvals string   `json:"approvals"`
	// Parallel is 0 unless the user chose it.
	Parallel int `json:"parallel,omitempty"`
	// Record and Replay are folders of cassettes. Record is absolute.
	Record string `json:"record,omitempty"`
	Replay string `json:"replay,omitempty"`
	// Only an exploration has these, and its Depth is at least 1.
	Depth  int  `json:"depth,omitempty"`
	Random int  `json:"random,omitempty"`
	Hang   bool `json:"hang,omitempty"`
}

// Command returns the words that run the suite at path the same way again. They leave out --record, which would replace the cassettes.
func (o *Options) Command(path string) []string {
	words := []string{"preflight", "run", path}
	add := func(flag string, value, usual any) {
		if text := fmt.Sprint(value); text != fmt.Sprint(usual) {
			words = append(words, flag, text)
		}
	}
	for _, file := range o.VarFiles {
		words = append(words, "--var-file", file)
	}
	for _, assignment := range o.Vars {
		words = append(words, "--var", assignment)
	}
	add("--trials", o.Trials, 0)
	add("--seed", o.Seed, DefaultSeed)
	add("--replay", o.Replay, "")
	add("--approvals", o.Approvals, DefaultApprovals)
	add("--depth", o.Depth, 0)
	add("--random", o.Random, 0)
	if o.Hang {
		words = append(words, "--hang")
	}
	if o.Depth > 0 {
		words[1] = "explore"
	}
	return words
}

// migrateOptions gives options to a manifest that was written with only a command line.
func (m *Manifest) migrateOptions() {
	if m.Options != nil {
		return
	}
	o := &Options{Seed: DefaultSeed, Approvals: DefaultApprovals}
	for words := m.Command[min(3, len(m.Command)):]; len(words) > 0; words = words[min(2, len(words)):] {
		switch flag, value := words[0], words[min(1, len(words)-1)]; flag {
		case "--var":
			o.Vars = append(o.Vars, value)
		case "--var-file":
			o.VarFiles = append(o.VarFiles, value)
		case "--trials":
			o.Trials, _ = strconv.Atoi(value)
		case "--seed":
			o.Seed = m.Seed
		case "--replay":
			o.Replay = value
		case "--approvals":
			o.Approvals = value
		case "--depth":
			o.Depth, _ = strconv.Atoi(value)
		case "--random":
			o.Random, _ = strconv.Atoi(value)
		case "--hang": // always the last word
			o.Hang = true
		}
	}
	m.Options = o
}

// IsRedacted reports whether a stored value has lost any part to redaction.
func IsRedacted(value any) bool { return strings.Contains(fmt.Sprint(value), "[redacted:") }
