package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine"
)

func version() string {
	return fmt.Sprintf("%s (%s, %s/%s)", engine.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print Preflight's version",
		Example: "  preflight version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "preflight", version())
			return err
		},
	}
}
