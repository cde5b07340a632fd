package run

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/reports/terminal"
)

// An awaiter has the user start the agent, from an IDE or a shell.
type awaiter struct {
	printer *terminal.Printer
	keys    *keyboard
	plan    *engine.Plan
}

// await says how to start the command, and gives the exit code that the user then types.
func (a awaiter) await(command engine.Command, stdout string) (exited <-chan int, abandon func()) {
	const killed = 137
	a.printer.Plain(a.instructions(command, stdout))
	typed, code := make(chan int, 1), make(chan int, 1)
	end := func(n int) {
		select {
		case typed <- n:
		default:
		}
	}
	giveBack := a.keys.sendTo(func(line string) {
		if n, err := strconv.Atoi(cmp.Or(strings.TrimSpace(line), "0")); err == nil {
			end(n)
		} else {
			a.printer.Plain("Type the agent's exit code, or nothing for 0.")
		}
	})
	go func() {
		n := <-typed
		giveBack()
		code <- n
	}()
	return code, func() {
		a.printer.Plain("Preflight would end the agent now. Stop it.")
		end(killed)
	}
}

func (a awaiter) instructions(command engine.Command, stdout string) string {
	var file, withheld []string
	for _, entry := range command.Env {
		if name, value, _ := strings.Cut(entry, "="); a.plan.Redact(value) != value {
			withheld = append(withheld, name)
		} else {
			file = append(file, name+"="+shellquote.Join(value))
		}
	}
	text := "Start the agent with this environment. It will not be isolated.\n\n(\nexport " + strings.Join(file, "\nexport ") + "\n"
	if len(withheld) > 0 {
		text += "# Give it these secrets too: " + strings.Join(withheld, ", ") + "\n"
	}
	line := shellquote.Join(command.Args...)
	if len(command.Stdin) > 0 {
		line = "printf %s " + shellquote.Join(a.plan.Redact(string(command.Stdin))) + " | " + line
	}
	return text + "cd " + shellquote.Join(command.Dir) + "\n" + a.plan.Redact(line) + " > " + shellquote.Join(stdout) + "\n)\n\n" +
		"Its output is judged only if it is saved there. When it has ended, type its exit code here, or press Enter for 0. A service needs neither."
}
