package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/exit"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/reports/attest"
)

var commitID = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)

type verifyFlags struct {
	key  string
	want attest.Requirements
}

func verifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify RUN --key PUBLIC.pem",
		Short: "Check that a signed run is unchanged, and fit to deploy",
		Long: "Check that a signed run is unchanged, and fit to deploy. RUN is the folder, or the run's id.\n\n" +
			"The exit code is 0 if it is, 1 if it is not, 2 if the key or the command line is wrong.\n" +
			"A failed run that is properly signed verifies, unless you give --require-passed.",
		Example: "  preflight verify run --key public.pem --require-passed --commit \"$(git rev-parse HEAD)\"",
		Args:    cobra.ExactArgs(1),
		RunE:    f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.key, "key", "", "the Ed25519 public key, a PKIX PEM `FILE`")
	flags.StringVar(&f.want.Commit, "commit", "", "require that every agent was at this `SHA`, with no uncommitted change")
	flags.BoolVar(&f.want.Passed, "require-passed", false, "require a passed and complete run, with nothing skipped, that no reviewer rejected")
	flags.BoolVar(&f.want.SignOff, "require-signoff", false, "require an approved sign-off")
	flags.BoolVar(&f.want.AllowOverride, "allow-override", false, "let an approved override count as a pass and as a sign-off")
	flags.BoolVar(&f.want.AllowSkipped, "allow-skipped", false, "let a run with skipped scenarios meet --require-passed")
	return cmd
}

func (f *verifyFlags) run(cmd *cobra.Command, args []string) error {
	switch {
	case f.key == "":
		return errors.New("name the public key with --key; make it with: openssl pkey -in key.pem -pubout -out public.pem")
	case cmd.Flags().Changed("commit") && !commitID.MatchString(f.want.Commit): // an unset shell variable must not lift the check
		return fmt.Errorf("--commit cannot be %q; give 7 or more hex digits, as git rev-parse HEAD prints them", f.want.Commit)
	case f.want.AllowOverride && !f.want.Passed && !f.want.SignOff:
		return errors.New("--allow-override does nothing alone; add --require-passed or --require-signoff")
	case f.want.AllowSkipped && !f.want.Passed:
		return errors.New("--allow-skipped does nothing alone; add --require-passed")
	}
	key, err := attest.ReadPublicKey(f.key)
	if err != nil {
		return err
	}
	// Not runs.Open: a manifest that is damaged or gone is a finding here, not a mistake on the command line.
	dir, err := runs.Find(args[0])
	if err != nil {
		return err
	}
	signed, err := attest.Verify(cmd.Context(), dir, key, runs.ReportFiles(), f.want)
	if err != nil {
		return exit.With(exit.Failed, fmt.Errorf("the run in %s does not verify:\n  %s", dir, strings.ReplaceAll(err.Error(), "\n", "\n  ")))
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Verified %s.\n", describeSigned(signed))
	return err
}
