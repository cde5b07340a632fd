// Package observe writes a first suite from what an agent does in one run. Start at [Init.Run].
package observe

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/starter"
	"github.com/preflight/preflight/cmd/preflight/internal/suitefile"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/observer"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// An Init observes the agent that Command starts, and writes its suite in Dir.
type Init struct {
	Streams                  console.Streams
	Dir                      string
	Command                  []string
	Inputs                   []string // the first message, and a chat's replies
	Prompt                   string
	Allow, Programs, PassEnv []string
	// Yes answers the question that is asked below full isolation.
	Yes bool
}

// Run writes no suite unless the agent finished, and never replaces a file.
func (i Init) Run(ctx context.Context) error {
	if err := cmp.Or(i.checkFlags(), starter.CheckFolder(i.Dir)); err != nil {
		return err
	}
	d := &draft{agent: i.declareAgent(), inputs: i.Inputs}
	plan, err := d.planObservation()
	if err != nil {
		return err
	}
	if err := i.askUnlessIsolated(plan); err != nil {
		return err
	}
	fmt.Fprintln(i.Streams.Err, "Observing the agent once. Its model is real, and its writes are not.")
	programs := slices.Concat(observer.ServicePrograms(os.Getenv("PATH")), i.Programs)
	programs = slices.DeleteFunc(programs, func(name string) bool { return name == d.agent.command[0] })
	seen, err := observer.Observe(ctx, plan, observer.Options{Allow: i.Allow, Programs: programs, Flags: flagsNamedIn(scriptsIn(d.agent.command))})
	if err != nil {
		return err
	}
	if d.agent.dir, err = suitefile.PathBack(i.Dir); err != nil {
		return err
	}
	d.learn(seen, plan.Config().Redactor)
	text := []byte(plan.RedactSource(string(d.suite())))
	for _, sentence := range d.warnings {
		i.Streams.Warn(plan.Redact(sentence))
	}
	if failure := whyUnfinished(seen.Trial, len(d.tools)); failure != "" {
		return i.reportFailure(failure, d, text)
	}
	if _, err := load(text); err != nil {
		return i.reportFailure("The suite that was drafted does not load:\n"+err.Error(), d, text)
	}
	if err := suitefile.Create(filepath.Join(i.Dir, "suite.hcl"), text); err != nil {
		return fmt.Errorf("cannot write the suite: %w; name another folder", err)
	}
	return i.report(d)
}

var programName = regexp.MustCompile(`^\w[\w.+-]*$`)

func (i Init) checkFlags() error {
	for _, name := range i.Allow {
		if strings.ContainsAny(name, "/ ") || name == "" {
			return fmt.Errorf("--allow %q is not a host or a program; leave out the scheme and the path, as in --allow api.shop.test", name)
		}
	}
	for _, name := range i.Programs {
		if !programName.MatchString(name) {
			return fmt.Errorf("--cli %q is not a program's name; give it as the agent finds it on PATH, as in --cli kubectl", name)
		}
	}
	if prompt, err := regexp.Compile(i.Prompt); i.Prompt != "" && (err != nil || prompt.MatchString("")) {
		return errors.New("--prompt needs a regular expression for what the agent prints when it waits, as in --prompt 'You: $'")
	} else if i.Prompt == "" && len(i.Inputs) > 1 {
		return errors.New("only a chat takes several messages; add --prompt with what it prints when it waits, as in --prompt 'You: $'")
	}
	return nil
}

// planObservation plans a suite that has the agent and no tool.
func (d *draft) planObservation() (_ *engine.Plan, err error) {
	bare := &draft{agent: d.agent, inputs: d.inputs, usesModel: true, timeout: 10 * time.Minute}
	if bare.agent.dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	suite, err := load(bare.suite())
	if err != nil {
		return nil, fmt.Errorf("the agent cannot be declared as it is given; check its command, and OPENAI_BASE_URL and ANTHROPIC_BASE_URL: %w", err)
	}
	return engine.NewPlan(suite, engine.Inputs{Seed: 1, Environ: os.Environ()})
}

// load keeps the source out of its error, as a command or an address may hold a key.
func load(text []byte) (*spec.Suite, error) {
	dir, err := os.MkdirTemp("", "preflight-observe-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "suite.hcl"), text, 0o600); err != nil {
		return nil, err
	}
	suite, err := spec.Load(dir, spec.Options{})
	if mistakes, ok := errors.AsType[spec.Diagnostics](err); ok {
		return nil, errors.New(mistakes[0].Summary)
	}
	return suite, err
}

func (i Init) askUnlessIsolated(plan *engine.Plan) error {
	level, why, err := observer.Isolation(plan)
	if err != nil || level == record.FullIsolation {
		return err
	}
	fmt.Fprintf(i.Streams.Err, "Isolation here is %s: %s.\nA client that ignores proxy variables could write for real, unseen, and so could anything that the agent does on this machine.\n", level, why)
	if i.Yes {
		return nil
	} else if !console.IsTerminal(i.Streams.In) {
		return errors.New("the agent was not run, as there is nobody to ask; add --yes to observe it all the same")
	}
	fmt.Fprint(i.Streams.Err, "Run it all the same? [y/N] ")
	answer, _ := bufio.NewReader(i.Streams.In).ReadString('\n')
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("the agent was not run")
	}
	return nil
}
