package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/attest"
)

func signCommand() *cobra.Command {
	var keyFile string
	cmd := &cobra.Command{
		Use:   "sign RUN --key KEY.pem",
		Short: "Sign a run's evidence, sign-off and reports",
		Long: "Rebuild a run's reports, then sign them with its evidence and sign-off. RUN is the folder, or the run's id.\n\n" +
			"The result is " + record.AttestationFile + " in the folder: an in-toto statement in a DSSE envelope.",
		Example: "  openssl genpkey -algorithm ed25519 -out key.pem\n  preflight sign .preflight/runs/RUN_ID --key key.pem",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if keyFile == "" {
				return errors.New("name the private key with --key; make one with: openssl genpkey -algorithm ed25519 -out key.pem")
			}
			key, err := attest.ReadPrivateKey(keyFile)
			if err != nil {
				return err
			}
			folder, err := runs.Open(args[0])
			if err != nil {
				return err
			}
			signed, err := attest.Sign(cmd.Context(), folder, key, runs.ReportFiles(), runs.WriteReports)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Signed %s.\nThe statement is in %s\n", describeSigned(signed), filepath.Join(folder.Dir, record.AttestationFile))
			return err
		},
	}
	cmd.Flags().StringVar(&keyFile, "key", "", "the Ed25519 private key, a PKCS#8 PEM `FILE`")
	return cmd
}

func describeSigned(p *attest.Predicate) string {
	extent, signOff := "complete", "no sign-off"
	if !p.Complete {
		extent = "not complete"
	}
	if p.Skipped > 0 {
		extent += ", " + console.Count(p.Skipped, "scenario") + " skipped"
	}
	if p.ScriptedModel > 0 {
		extent += ", on a scripted model"
	}
	if p.Replayed {
		extent += ", replayed from cassettes"
	}
	if p.SignOff != nil {
		signOff = fmt.Sprintf("sign-off %q", p.SignOff.Decision)
		if p.SignOff.Override {
			signOff += " as an override"
		}
	}
	return fmt.Sprintf("run %q: verdict %s, %s, %s", p.RunID, p.Verdict, extent, signOff)
}
