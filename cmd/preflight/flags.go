package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/digest"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/engine/temporal"
	"github.com/preflight/preflight/spec"
)

func streams(cmd *cobra.Command) console.Streams {
	return console.Streams{In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr()}
}

type suiteFlags struct {
	vars, varFiles   []string
	refuseUnsignable bool
}

func (f *suiteFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.vars, "var", nil, "set a variable, as `NAME=VALUE`; so does PREFLIGHT_VAR_<NAME>")
	cmd.Flags().StringArrayVar(&f.varFiles, "var-file", nil, "read variables from an HCL or JSON `FILE`")
}

func (f *suiteFlags) options() spec.Options {
	return spec.Options{Vars: f.vars, VarFiles: f.varFiles, Environ: os.Environ(), RefuseUnsignable: f.refuseUnsignable}
}

func (f *suiteFlags) load(cmd *cobra.Command, path string) (*spec.Suite, error) {
	return streams(cmd).LoadSuite(cmd.Context(), path, f.options())
}

func pathIn(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

func registerSelection(cmd *cobra.Command, s *record.Selection) {
	cmd.Flags().StringArrayVar(&s.Only, "only", nil, "choose scenarios by a `GLOB` over their names, or one by its exact id")
	cmd.Flags().StringSliceVar(&s.Categories, "category", nil, "choose the scenarios of a `CATEGORY`")
	cmd.Flags().StringSliceVar(&s.Tags, "tag", nil, "choose the scenarios with a `TAG`")
}

func registerNotify(cmd *cobra.Command, r *digest.Request) {
	cmd.Flags().StringVar(&r.When, "notify", "", "send a digest to Slack; with --notify=on_change, only `WHEN` there is news")
	cmd.Flags().Lookup("notify").NoOptDefVal = "always"
	cmd.Flags().StringVar(&r.Channel, "notify-channel", "", "the digest's `CHANNEL` (default: the slack block's)")
}

func registerTemporal(cmd *cobra.Command, s *temporal.Server, usage string) {
	cmd.Flags().StringVar(&s.Address, "temporal", "", usage)
	cmd.Flags().StringVar(&s.Namespace, "temporal-namespace", "", "Temporal's `NAMESPACE` (default $TEMPORAL_NAMESPACE, or default)")
	cmd.Flags().StringVar(&s.Queue, "temporal-queue", temporal.DefaultQueue, "the task `QUEUE` of this suite's workers")
}
