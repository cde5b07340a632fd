package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/observe"
	"github.com/preflight/preflight/cmd/preflight/internal/scaffold"
	"github.com/preflight/preflight/cmd/preflight/internal/starter"
)

func initCommand() *cobra.Command {
	var f scaffold.Tools
	var observing bool
	var o observe.Init
	cmd := &cobra.Command{
		Use:   "init [DIR] [-- COMMAND ARGS…]",
		Short: "Write a first suite, or tool blocks from an MCP server, OpenAPI or a model's tool list",
		Long: "Write a starter suite and a small agent that passes it, or a first suite for your own agent's COMMAND.\n" +
			"With --observe, run COMMAND once, isolated, and write the suite from what it did.\n" +
			"With --mcp, --openapi or --tools, write tool blocks instead. No file is ever replaced.",
		Example: `  preflight init
  preflight init --observe --input 'Refund order 7' -- python3 agent.py
  preflight init -- python3 agent.py
  preflight init --mcp http://localhost:8000/mcp --header 'Authorization: Bearer $(API_TOKEN)'
  preflight init --mcp -- python3 server.py
  preflight init --mcp mcp.json
  preflight init --openapi openapi.yaml
  preflight init --tools tools.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			changed := func(names ...string) bool { return slices.ContainsFunc(names, cmd.Flags().Changed) }
			switch tools := changed("mcp", "openapi", "tools"); {
			case observing && (tools || changed("header")):
				return errors.New("--observe finds the tools itself; leave out --mcp, --openapi, --tools and --header")
			case observing:
				return observeAgent(cmd, args, &f, o)
			case changed("input", "allow", "cli", "prompt", "yes"):
				return errors.New("--input, --allow, --cli, --prompt and --yes need --observe")
			case !tools:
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
	cmd.Flags().StringArrayVar(&f.PassEnv, "pass-env", nil, "give the observed agent, or the server's command, the variable `NAME`")
	cmd.Flags().BoolVar(&observing, "observe", false, "run COMMAND once, and write a suite from its requests, commands and model calls")
	cmd.Flags().StringArrayVar(&o.Inputs, "input", nil, "the `TEXT` that the observed agent is given; for a chat, once for each message")
	cmd.Flags().StringArrayVar(&o.Allow, "allow", nil, "let its reads go to a real `HOST` or program, or open localhost:PORT")
	cmd.Flags().StringArrayVar(&o.Programs, "cli", nil, "take its uses of `PROGRAM` for tools, as with kubectl, gh and aws")
	cmd.Flags().StringVar(&o.Prompt, "prompt", "", "it is a chat, whose turn ends when its output matches `REGEXP`")
	cmd.Flags().BoolVar(&o.Yes, "yes", false, "observe it even without full isolation")
	return cmd
}

func startSuite(cmd *cobra.Command, args []string, f *scaffold.Tools) error {
	dir, command, err := folderAndCommand(cmd, args, f.Out)
	if err != nil {
		return err
	} else if len(f.Headers)+len(f.PassEnv) > 0 {
		return errors.New("--header and --pass-env are for the server of --mcp or --openapi; an agent's variables go in its block")
	}
	return starter.Init{Streams: streams(cmd), Dir: dir, Command: command}.Run(cmd.Context())
}

func observeAgent(cmd *cobra.Command, args []string, f *scaffold.Tools, o observe.Init) (err error) {
	if o.Dir, o.Command, err = folderAndCommand(cmd, args, f.Out); err != nil {
		return err
	} else if o.Command == nil {
		return errors.New("put your agent's command after two dashes, as in: preflight init --observe --input 'Refund order 7' -- python3 agent.py")
	}
	o.Streams, o.PassEnv = streams(cmd), f.PassEnv
	return o.Run(cmd.Context())
}

func folderAndCommand(cmd *cobra.Command, args []string, out string) (dir string, command []string, err error) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, command = args[:dash], args[dash:]
		if len(command) == 0 || command[0] == "" {
			return "", nil, errors.New("put your agent's command after the dashes, as in: preflight init -- python3 agent.py")
		}
	}
	switch {
	case len(args) > 1:
		return "", nil, errors.New("put two dashes before your agent's command, as in: preflight init -- python3 agent.py")
	case len(args) == 1 && out != "":
		return "", nil, errors.New("name the folder once, with or without --out")
	}
	return cmp.Or(out, pathIn(args)), command, nil
}
