package agent

// straysAlive reports whether a process may have outlived its trial.
func straysAlive() bool { return len(orphans()) > 0 }
