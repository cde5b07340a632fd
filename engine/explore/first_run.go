package explore

import "github.com/preflight/preflight/engine/record"

// A firstRun is what is kept of a scenario's trial as it is written, to compare its variants with.
type firstRun struct {
	meetsRefusal bool
	heard        heard
	commits      map[string]int
	printed      string
}

func firstRunOf(t *record.Trial) firstRun {
	return firstRun{completesDespiteRefusal(t), heardIn(t), commitsIn(t), printedIn(t)}
}

func commitsIn(t *record.Trial) map[string]int {
	commits := map[string]int{}
	for _, c := range t.Calls {
		if c.Committed {
			commits[c.Tool]++
		}
	}
	return commits
}

func printedIn(t *record.Trial) string {
	if len(t.Processes) == 0 {
		return ""
	}
	return t.Processes[len(t.Processes)-1].Stdout.String()
}
