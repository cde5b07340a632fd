package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine/bridge"
)

func mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp [URL]",
		Short: "Serve a trial's tools over MCP on standard input and output",
		Long: "Serve a trial's tools over MCP on standard input and output.\n\n" +
			"An agent that starts its MCP servers as programs starts this one. URL defaults to\n" +
			"$PREFLIGHT_MCP_URL. Give it as an argument if the MCP client does not pass that variable on.",
		Example: `  preflight mcp

  # or in an agent block:
  env = { TOOLS_COMMAND = "preflight mcp $(PREFLIGHT_MCP_URL)" }`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			url := os.Getenv("PREFLIGHT_MCP_URL")
			if len(args) > 0 {
				url = args[0]
			}
			if url == "" {
				return errors.New("no URL was given or found in PREFLIGHT_MCP_URL; many MCP clients pass on few variables, so have the agent start: preflight mcp $(PREFLIGHT_MCP_URL)")
			}
			return bridge.Run(cmd.Context(), url)
		},
	}
}
