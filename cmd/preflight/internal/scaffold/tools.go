package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/suitefile"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/spec"
)

// ServerFollows is the value of a bare --mcp, whose server is in the arguments.
const ServerFollows = "SERVER"

// Tools writes tool blocks from an MCP server, an OpenAPI document or a model's tool definitions.
type Tools struct {
	Streams                        console.Streams
	MCP, OpenAPI, Definitions, Out string
	Args                           []string // the rest of the server's URL or command
	Headers, PassEnv               []string

	secrets map[string]string // those that the options name as $(NAME)
}

// Run never replaces a file.
func (t *Tools) Run(ctx context.Context) error {
	t.secrets = map[string]string{}
	sources := slices.DeleteFunc([]string{t.MCP, t.OpenAPI, t.Definitions}, func(source string) bool { return source == "" })
	if len(sources) != 1 || t.MCP == "" && len(t.Args) > 0 {
		return errors.New("say where the tools come from, with one of --mcp URL, --mcp -- COMMAND ARGS…, --openapi FILE and --tools FILE")
	}
	if t.Definitions != "" && len(t.Headers)+len(t.PassEnv) > 0 {
		return errors.New("--header and --pass-env are for the server of --mcp or --openapi; the tools of --tools have none")
	}
	if info, err := os.Stat(t.Out); err == nil && info.IsDir() || filepath.Ext(t.Out) == "" {
		t.Out = filepath.Join(t.Out, "tools.hcl")
	}
	if _, err := os.Lstat(t.Out); err == nil {
		return fmt.Errorf("%s already exists; name another file with --out", t.Out)
	}
	u := Upstream{Headers: map[string]string{}, PassEnv: t.PassEnv}
	for _, header := range t.Headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok || credentialName.MatchString(name) && !secretReference.MatchString(value) {
			return errors.New("write --header 'NAME: VALUE', and a credential as $(VARIABLE) in single quotes, so that it stays out of the file")
		}
		u.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		t.expand(value)
	}
	var draft *Draft
	var err error
	switch {
	case t.OpenAPI != "":
		u.Name, u.PassEnv = "api", nil
		draft, err = fromFile(t.OpenAPI, func(r io.Reader) (*Draft, error) { return FromOpenAPI(r, u) })
	case t.Definitions != "":
		draft, err = fromFile(t.Definitions, FromDefinitions)
	default:
		draft, err = t.fromMCP(ctx, u, t.Args)
	}
	if err != nil {
		return err
	}
	for _, skipped := range draft.Skipped {
		fmt.Fprintln(t.Streams.Err, "warning: left out", skipped)
	}
	if len(draft.Tools) == 0 {
		return fmt.Errorf("%s has no tools to write; check that it is the one you meant", cmp.Or(t.OpenAPI, t.Definitions, "the server"))
	}
	draft.Secrets = slices.Sorted(maps.Keys(t.secrets))
	if err := suitefile.Create(t.Out, draft.HCL()); err != nil {
		return err
	}
	_, err = fmt.Fprintf(t.Streams.Out, "Wrote %s to %s.\nConfirm each effect and identity there; \"preflight validate\" names those that are still open.\n",
		console.Count(len(draft.Tools), "tool"), t.Out)
	if err == nil && draft.MCPConfig != "" {
		_, err = fmt.Fprintf(t.Streams.Out, "Add mcp_config = %s to the agent's block, as a path from its dir.\n", spec.Literal(draft.MCPConfig))
	}
	return err
}

var (
	secretReference = regexp.MustCompile(`\$\((\w+)\)`)
	credentialName  = regexp.MustCompile(`(?i)auth|key|token|secret|password|cookie`)
)

// expand fills in each $(NAME) from the environment, and notes it as a secret.
func (t *Tools) expand(text string) string {
	return secretReference.ReplaceAllStringFunc(text, func(reference string) string {
		name := reference[2 : len(reference)-1]
		if strings.HasPrefix(name, "PREFLIGHT_") {
			return reference
		}
		t.secrets[name] = os.Getenv(name)
		return t.secrets[name]
	})
}

func fromFile(path string, read func(io.Reader) (*Draft, error)) (*Draft, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	draft, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return draft, nil
}

func (t *Tools) fromMCP(ctx context.Context, u Upstream, args []string) (*Draft, error) {
	if t.MCP != ServerFollows {
		args = append([]string{t.MCP}, args...)
	}
	if len(args) == 1 && isConfigFile(args[0]) {
		return t.fromMCPConfig(ctx, args[0])
	}
	u.Name = "server"
	if err := t.locate(&u, args); err != nil {
		return nil, err
	}
	server := &spec.Upstream{Name: u.Name, MCPURL: t.expand(u.MCPURL), Headers: map[string]string{}, Timeout: spec.UpstreamTimeout}
	for name, value := range u.Headers {
		server.Headers[name] = t.expand(value)
	}
	if u.Command != nil {
		server.Program = &spec.Agent{Name: u.Name, Command: u.Command, PassEnv: u.PassEnv}
	}
	var hidden []string
	for name, value := range t.secrets {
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
	if folder, _ := filepath.Abs(filepath.Dir(t.Out)); u.Command != nil && folder != here {
		u.Dir, _ = filepath.Rel(folder, here)
	}
	return FromMCP(u, offers), nil
}

// isConfigFile tells mcp.json from a URL, and from a command that ends in such a file.
func isConfigFile(arg string) bool {
	_, err := os.Stat(arg)
	return strings.EqualFold(filepath.Ext(arg), ".json") && (err == nil || !strings.ContainsAny(arg, " :"))
}

// locate reads a URL, a command in one argument, or a command in several.
func (t *Tools) locate(u *Upstream, args []string) (err error) {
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
