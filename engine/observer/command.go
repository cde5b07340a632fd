package observer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// servicePrograms act on something other than the agent's own files. Any other program just runs, isolated, and its requests are seen.
var servicePrograms = strings.Fields(`ansible-playbook argocd aws az docker fly gcloud gh glab gsutil helm heroku kubectl mail mongosh mysql
	netlify oc podman psql pulumi redis-cli scp sendmail ssh stripe systemctl terraform tofu vault vercel wrangler`)

// freeText are the programs whose words are a script or a message, in which no verb can be trusted.
var freeText = strings.Fields("ansible-playbook mail mongosh mysql psql scp sendmail ssh")

var namedLikeOne = regexp.MustCompile(`^\w[\w-]*(ctl|cli)$`)

// ServicePrograms returns the usual ones, and those on the PATH whose names end in ctl or cli.
func ServicePrograms(path string) []string {
	programs := slices.Clone(servicePrograms)
	for _, dir := range filepath.SplitList(path) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := entry.Name(); namedLikeOne.MatchString(name) && name != "sysctl" {
				programs = append(programs, name)
			}
		}
	}
	slices.Sort(programs)
	return slices.Compact(programs)
}

func (o *observer) Programs() []string { return o.options.Programs }

var subcommand = regexp.MustCompile(`^[a-z][a-z-]*$`)

// CommandVerb returns the first verb among a command's first words. A flag's value is never what makes it a read.
func CommandVerb(words []string) Verb {
	const mostSubcommands = 3
	for i, seen := 1, 0; i < len(words) && seen < mostSubcommands && !slices.Contains(freeText, words[0]); i++ {
		afterFlag := spec.IsFlag(words[i-1]) && !strings.Contains(words[i-1], "=")
		if verb := VerbOf(words[i]); subcommand.MatchString(words[i]) && verb != NoVerb && (verb != Reads || !afterFlag) {
			return verb
		} else if !afterFlag && !spec.IsFlag(words[i]) {
			seen++
		}
	}
	return NoVerb
}

func (o *observer) AnswerCommand(ctx context.Context, words []string) record.Answer {
	call := &Call{At: time.Now(), Command: words, Reads: CommandVerb(words) == Reads, Status: http.StatusOK, Result: ""}
	if call.Reads && o.allows(words[0]) {
		if err := o.runCommand(ctx, call); err != nil {
			o.noteUnseen("%s could not be run: %v.", words[0], err)
			return record.Answer{Status: http.StatusBadGateway, Code: "not_observed"}
		}
	}
	kept := o.note(call)
	if !kept {
		return record.Answer{Status: http.StatusForbidden, Code: "over_budget"}
	} else if call.Status != http.StatusOK {
		return record.Answer{Status: call.Status, Code: "failed", Message: call.Result.(string)}
	}
	return record.Answer{Status: call.Status, Result: call.Result}
}

// runCommand runs the real program as the user would, as it needs the user's own settings.
func (o *observer) runCommand(ctx context.Context, call *Call) error {
	cmd := exec.CommandContext(ctx, call.Command[0], call.Command[1:]...)
	cmd.Dir, cmd.WaitDelay = o.dir, time.Second
	stdout, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		call.Status, stdout, err = http.StatusBadRequest, bytes.TrimSpace(failed.Stderr), nil
	}
	if len(stdout) > longestAnswer {
		return fmt.Errorf("its output is over the limit of %d MiB", longestAnswer>>20)
	}
	call.Real, call.Result = true, strings.ToValidUTF8(string(stdout), "\uFFFD")
	return err
}
