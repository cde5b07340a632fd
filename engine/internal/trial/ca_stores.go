package trial

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/preflight/preflight/engine/internal/authority"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/process/isolation"
)

var pythonStores = []string{"certifi/cacert.pem", "stripe/data/ca-certificates.crt", "botocore/cacert.pem", "httplib2/cacerts.txt"}

// caStores finds the files of roots that a client may read whatever the CA variables say. It looks once for each installation.
type caStores struct{ found sync.Map }

func (c *caStores) of(command process.Command, work string) []string {
	program, folders := command.Args[0], []string{}
	if filepath.Base(program) == program {
		program = ""
	} else if !filepath.IsAbs(program) {
		program = filepath.Join(command.Dir, program)
	}
	prefixes := []string{filepath.Join(command.Dir, ".venv"), filepath.Join(command.Dir, "venv"), filepath.Join(program, "..", "..")}
	for _, entry := range command.Env {
		switch name, value, _ := strings.Cut(entry, "="); name {
		case "PATH":
			for _, bin := range filepath.SplitList(value) {
				prefixes = append(prefixes, filepath.Join(bin, ".."))
			}
		case "PYTHONPATH":
			folders = filepath.SplitList(value)
		}
	}
	// What is in a trial's own folder has a new name each time.
	elsewhere := func(path string) bool { return !filepath.IsAbs(path) || isolation.Within(path, filepath.Dir(work)) }
	prefixes, folders = slices.DeleteFunc(prefixes, elsewhere), slices.DeleteFunc(folders, elsewhere)
	key := strings.Join(slices.Concat(prefixes, folders), "\x00")
	stores, known := c.found.Load(key)
	if !known {
		stores = findStores(prefixes, folders)
		c.found.Store(key, stores)
	}
	return stores.([]string)
}

func findStores(prefixes, packageFolders []string) (stores []string) {
	for _, prefix := range prefixes {
		versions, _ := os.ReadDir(filepath.Join(prefix, "lib"))
		for _, version := range versions {
			if lib := filepath.Join(prefix, "lib", version.Name()); strings.HasPrefix(version.Name(), "python3") {
				packageFolders = append(packageFolders, filepath.Join(lib, "site-packages"), filepath.Join(lib, "dist-packages"))
			}
		}
	}
	candidates := authority.SystemBundles()
	for _, folder := range packageFolders {
		for _, store := range pythonStores {
			candidates = append(candidates, filepath.Join(folder, store))
		}
	}
	for _, path := range candidates {
		if path, err := isolation.Resolve(path); err == nil && !slices.Contains(stores, path) {
			stores = append(stores, path)
		}
	}
	return stores
}
