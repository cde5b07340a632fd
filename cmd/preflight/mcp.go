package main

import (
	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine/bridge"
)

func mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp URL",
		Short: "Serve a trial's tools over MCP on standard input and output",
		Long: "Serve a trial's tools over MCP on standard input and output.\n\n" +
			"An agent that starts its MCP servers as programs starts this one. URL is the trial's\n" +
			"PREFLIGHT_MCP_URL; it is an argument because MCP clients pass on few variables.",
		Example: `  preflight mcp "$PREFLIGHT_MCP_URL"

  # or in an agent block:
  env = { TOOLS_COMMAND = "preflight mcp $(PREFLIGHT_MCP_URL)" }`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return bridge.Run(cmd.Context(), args[0]) },
	}
}
