package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/scaffold"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/spec"
)

// serverFollows is the value of a bare --mcp, whose server is in the arguments.
const serverFollows = "SERVER"

type initFlags struct {
	mcp, openapi, out string
	headers, passEnv  []string

	secrets map[string]string // those that the flags name as $(NAME)
}

func initCommand() *cobra.Command {
	flags := initFlags{secrets: map[string]string{}}
	cmd := &cobra.Command{
		Use:   "init [DIR] [-- COMMAND ARGS…]",
		Short: "Write a first suite, or tool blocks from an MCP server or an OpenAPI document",
		Long: "Write a starter suite and a small agent that passes it, or a first suite for your own agent's COMMAND.\n" +
			"With --mcp or --openapi, write tool blocks instead. No file is ever replaced.",
		Example: `  preflight init
  preflight init -- python3 agent.py
  preflight init --mcp http://localhost:8000/mcp --header 'Authorization: Bearer $(API_TOKEN)'
  preflight init --mcp -- python3 server.py
  preflight init --openapi openapi.yaml`,
		RunE: flags.run,
	}
	cmd.Flags().StringVar(&flags.mcp, "mcp", "", "list the tools of an MCP server: its URL, or its command")
	cmd.Flags().Lookup("mcp").NoOptDefVal = serverFollows
	cmd.Flags().StringVar(&flags.openapi, "openapi", "", "read an OpenAPI 3 `FILE`, in JSON or YAML")
	cmd.Flags().StringVar(&flags.out, "out", "", "the `FILE` for tool blocks (default tools.hcl), or the folder to write in")
	cmd.Flags().StringArrayVar(&flags.headers, "header", nil, "send `'NAME: VALUE'` to the upstream; $(NAME) is a secret from the environment")
	cmd.Flags().StringArrayVar(&flags.passEnv, "pass-env", nil, "give the server's command the variable `NAME`")
	return cmd
}

func (f *initFlags) run(cmd *cobra.Command, args []string) error {
	if !cmd.Flags().Changed("mcp") && !cmd.Flags().Changed("openapi") {
		return f.startSuite(cmd, args)
	}
	if (f.mcp == "") == (f.openapi == "") || f.openapi != "" && len(args) > 0 {
		return errors.New("say where the tools come from, with one of --mcp URL, --mcp -- COMMAND ARGS… and --openapi FILE")
	}
	if info, err := os.Stat(f.out); err == nil && info.IsDir() || filepath.Ext(f.out) == "" {
		f.out = filepath.Join(f.out, "tools.hcl")
	}
	if _, err := os.Lstat(f.out); err == nil {
		return fmt.Errorf("%s already exists; name another file with --out", f.out)
	}
	u := scaffold.Upstream{Headers: map[string]string{}, PassEnv: f.passEnv}
	for _, header := range f.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok || credentialName.MatchString(name) && !secretReference.MatchString(value) {
			return errors.New("write --header 'NAME: VALUE', and a credential as $(VARIABLE) in single quotes, so that it stays out of the file")
		}
		u.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		f.expand(value)
	}
	var draft *scaffold.Draft
	var err error
	if f.openapi != "" {
		draft, err = f.fromOpenAPI(u)
	} else {
		draft, err = f.fromMCP(cmd.Context(), u, args)
	}
	if err != nil {
		return err
	}
	for _, skipped := range draft.Skipped {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning: left out", skipped)
	}
	if len(draft.Tools) == 0 {
		return fmt.Errorf("%s has no tools to write; check that it is the one you meant", cmp.Or(f.openapi, "the server"))
	}
	draft.Secrets = slices.Sorted(maps.Keys(f.secrets))
	if err := createFile(f.out, draft.HCL()); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s to %s.\nConfirm each effect and identity there; \"preflight validate\" names those that are still open.\n",
		count(len(draft.Tools), "tool"), f.out)
	return err
}

var (
	secretReference = regexp.MustCompile(`\$\((\w+)\)`)
	credentialName  = regexp.MustCompile(`(?i)auth|key|token|secret|password|cookie`)
)

// expand fills in each $(NAME) from the environment, and notes it as a secret.
func (f *initFlags) expand(text string) string {
	return secretReference.ReplaceAllStringFunc(text, func(reference string) string {
		name := reference[2 : len(reference)-1]
		if strings.HasPrefix(name, "PREFLIGHT_") {
			return reference
		}
		f.secrets[name] = os.Getenv(name)
		return f.secrets[name]
	})
}

func (f *initFlags) fromOpenAPI(u scaffold.Upstream) (*scaffold.Draft, error) {
	file, err := os.Open(f.openapi)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	u.Name, u.PassEnv = "api", nil
	draft, err := scaffold.FromOpenAPI(file, u)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.openapi, err)
	}
	return draft, nil
}

func (f *initFlags) fromMCP(ctx context.Context, u scaffold.Upstream, args []string) (*scaffold.Draft, error) {
	if f.mcp != serverFollows {
		args = append([]string{f.mcp}, args...)
	}
	u.Name = "server"
	if err := f.locate(&u, args); err != nil {
		return nil, err
	}
	server := &spec.Upstream{Name: u.Name, MCPURL: f.expand(u.MCPURL), Headers: map[string]string{}, Timeout: spec.UpstreamTimeout}
	for name, value := range u.Headers {
		server.Headers[name] = f.expand(value)
	}
	if u.Command != nil {
		server.Program = &spec.Agent{Name: u.Name, Command: u.Command, PassEnv: u.PassEnv}
	}
	var hidden []string
	for name, value := range f.secrets {
		if value == "" {
			return nil, fmt.Errorf("$(%s) names a variable that is not set; export it first", name)
		}
		hidden = append(hidden, value, "$("+name+")")
	}
	for _, name := range u.PassEnv {
		if value := os.Getenv(name); value != "" {
			hidden = append(hidden, value, "$"+name)
		}
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	offers, err := engine.Offers(ctx, server, here, os.Environ())
	if err != nil {
		return nil, errors.New(strings.NewReplacer(hidden...).Replace(err.Error()))
	}
	// A suite runs its commands in its own folder, which need not be this one.
	if folder, _ := filepath.Abs(filepath.Dir(f.out)); u.Command != nil && folder != here {
		u.Dir, _ = filepath.Rel(folder, here)
	}
	return scaffold.FromMCP(u, offers), nil
}

// locate reads a URL, a command in one argument, or a command in several.
func (f *initFlags) locate(u *scaffold.Upstream, args []string) (err error) {
	if len(args) == 1 && (strings.HasPrefix(args[0], "http://") || strings.HasPrefix(args[0], "https://")) {
		u.MCPURL, u.PassEnv = args[0], nil
		parsed, err := url.Parse(secretReference.ReplaceAllString(u.MCPURL, ""))
		if err != nil {
			return errors.New("--mcp is not a valid URL")
		}
		password, _ := parsed.User.Password()
		for name, values := range parsed.Query() {
			if credentialName.MatchString(name) {
				password += values[0]
			}
		}
		if password != "" {
			return errors.New("the URL holds a credential; write it as $(VARIABLE) in single quotes, so that it stays out of the file")
		}
		return nil
	}
	if u.Command = args; len(args) == 1 {
		if _, missing := os.Stat(args[0]); missing != nil {
			u.Command, err = shellquote.Split(args[0])
		}
	}
	if err != nil || len(u.Command) == 0 {
		return errors.New("--mcp needs a URL or a whole command, as in --mcp -- python3 server.py")
	}
	return nil
}

// createFile never replaces a file, and leaves no half of one.
func createFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
