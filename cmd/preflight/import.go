package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine/incident"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

type importFlags struct {
	variables           suiteFlags
	suite, write, trace string
	options             incident.Options
}

func importCommand() *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:     "import FILE",
		Short:   "Turn a production trace into a scenario",
		Long:    "Turn a production trace into a scenario. FILE is OTLP JSON, a Jaeger, Tempo or Langfuse export,\nOpenAI or Anthropic messages, or JSON lines with tool, input, output and error.\nIf the suite's agent is a chat, the user's later messages become replies.",
		Example: "  preflight import trace.json --suite examples/travel --agent booker --write incident.hcl",
		Args:    cobra.ExactArgs(1),
		RunE:    f.importTrace,
	}
	f.variables.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.suite, "suite", "", "the suite at `PATH` that the scenario is for (default the one in this folder, if any)")
	flags.StringVar(&f.write, "write", "", "write a new `FILE`, in place of printing")
	flags.StringVar(&f.trace, "trace", "", "the `ID` of the trace, if the file holds several")
	flags.StringVar(&f.options.Name, "name", "", "the scenario's `NAME` (default from the file's)")
	flags.StringVar(&f.options.Agent, "agent", "", "the `AGENT` to run, if the suite has several")
	return cmd
}

func (f *importFlags) importTrace(cmd *cobra.Command, args []string) error {
	trace, err := incident.ReadFile(args[0], f.trace)
	if err != nil {
		return err
	}
	if here, _ := filepath.Glob("*.hcl"); f.suite != "" || len(here) > 0 {
		if err := f.useSuite(cmd); err != nil {
			return err
		}
	}
	trace = trace.For(f.options)
	stem := strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0]))
	f.options.Name = cmp.Or(f.options.Name, "incident_"+regexp.MustCompile(`\W+`).ReplaceAllString(strings.TrimPrefix(stem, "incident_"), "_"))
	scenario, replaced, err := trace.Scenario(f.options)
	if err != nil {
		return err
	}
	if warning := trace.Warning(); warning != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s\n", warning)
	}
	for _, guess := range trace.Guesses(f.options.Suite) {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s\n", guess)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Replaced with stand-ins: %s.\n", replaced)
	if f.write == "" {
		_, err = cmd.OutOrStdout().Write(scenario)
		return err
	}
	file, err := os.OpenFile(f.write, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("%w; give --write the name of a new file", err)
	}
	_, err = file.Write(scenario)
	return errors.Join(err, file.Close())
}

func (f *importFlags) useSuite(cmd *cobra.Command) error {
	suite, err := f.variables.load(cmd, cmp.Or(f.suite, "."))
	if err != nil {
		return err
	}
	hidden := suite.HiddenValues()
	maps.Copy(hidden, suite.PassedSecrets(os.Getenv))
	for _, secret := range suite.Secrets {
		if value := os.Getenv(secret.FromEnv); len(value) >= spec.MinSecretLength {
			hidden[secret.Name] = value
		}
	}
	f.options.Suite, f.options.Secrets = suite, record.NewRedactor(hidden)
	if f.options.Agent == "" && len(suite.Agents) > 1 {
		f.options.Agent = suite.Scenarios[0].Agent.Name
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: the scenario runs the agent %s; choose another with --agent\n", f.options.Agent)
	} else if f.options.Agent != "" && suite.Agents[f.options.Agent] == nil {
		return fmt.Errorf("the suite has no agent %q. %s", f.options.Agent, spec.Suggest(f.options.Agent, slices.Collect(maps.Keys(suite.Agents))))
	}
	return nil
}
