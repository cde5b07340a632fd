package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/scaffold"
	"github.com/preflight/preflight/cmd/preflight/internal/starter"
)

func initCommand() *cobra.Command {
	var f scaffold.Tools
	cmd := &cobra.Command{
		Use:   "init [DIR] [-- COMMAND ARGS…]",
		Short: "Write a first suite, or tool blocks from an MCP server, OpenAPI or a model's tool list",
		Long: "Write a starter suite and a small agent that passes it, or a first suite for your own agent's COMMAND.\n" +
			"With --mcp, --openapi or --tools, write tool blocks instead. No file is ever replaced.",
		Example: `  preflight init
  preflight init -- python3 agent.py
  preflight init --mcp http://localhost:8000/mcp --header 'Authorization: Bearer $(API_TOKEN)'
  preflight init --mcp -- python3 server.py
  preflight init --mcp mcp.json
  preflight init --openapi openapi.yaml
  preflight init --tools tools.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("mcp") && !cmd.Flags().Changed("openapi") && !cmd.Flags().Changed("tools") {
				return startSuite(cmd, args, &f)
			}
			f.Streams, f.Args = streams(cmd), args
			return f.Run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&f.MCP, "mcp", "", "list the tools of an MCP server: its URL, its command, or an mcp.json of several")
	cmd.Flags().Lookup("mcp").NoOptDefVal = scaffold.ServerFollows
	cmd.Flags().StringVar(&f.OpenAPI, "openapi", "", "read an OpenAPI 3 `FILE`, in JSON or YAML")
	cmd.Flags().StringVar(&f.Definitions, "tools", "", "read a JSON `FILE` of OpenAI or Anthropic tool definitions")
	cmd.Flags().StringVar(&f.Out, "out", "", "the `FILE` for tool blocks (default tools.hcl), or the folder to write in")
	cmd.Flags().StringArrayVar(&f.Headers, "header", nil, "send `'NAME: VALUE'` to the upstream; $(NAME) is a secret from the environment")
	cmd.Flags().StringArrayVar(&f.PassEnv, "pass-env", nil, "give the server's command the variable `NAME`")
	return cmd
}

func startSuite(cmd *cobra.Command, args []string, f *scaffold.Tools) error {
	var command []string
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, command = args[:dash], args[dash:]
		if len(command) == 0 || command[0] == "" {
			return errors.New("put your agent's command after the dashes, as in: preflight init -- python3 agent.py")
		}
	}
	switch {
	case len(args) > 1:
		return errors.New("put two dashes before your agent's command, as in: preflight init -- python3 agent.py")
	case len(args) == 1 && f.Out != "":
		return errors.New("name the folder once, with or without --out")
	case len(f.Headers)+len(f.PassEnv) > 0:
		return errors.New("--header and --pass-env are for the server of --mcp or --openapi; an agent's variables go in its block")
	}
	return starter.Init{Streams: streams(cmd), Dir: cmp.Or(f.Out, pathIn(args)), Command: command}.Run(cmd.Context())
}
