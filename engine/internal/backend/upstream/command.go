package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/spec"
)

// callCommand runs the tool's program. One that fails may have done half its
// work, so that counts as unknown unless it prints a status of its own.
func (s *Set) callCommand(ctx context.Context, request backend.Request, args map[string]any) (backend.Outcome, error) {
	setting := s.setting
	setting.Agent = &spec.Agent{}
	command := s.own(setting.WithAllSecrets().Command(request.Tool.Command))
	command.Stdin, _ = json.Marshal(args)
	// The result goes to the agent as it is, so it must not pass through redaction.
	out, err := process.TempFile()
	if err != nil {
		return backend.Outcome{}, err
	}
	defer os.Remove(out.Name())
	defer out.Close()
	command.Out = out

	exit, err := process.Run(ctx, command)
	if errors.Is(err, process.ErrStopped) {
		return lost(ctx), nil
	} else if err != nil {
		return backend.Outcome{}, err
	}
	_, _ = out.Seek(0, 0)
	printed, err := readAnswer(out)
	if err != nil {
		return lost(ctx), nil
	}
	result := decode(printed)
	if exit.Code == 0 {
		return success(result), nil
	}
	outcome := errorIn(statusIn(result, http.StatusInternalServerError), "command_failed", result)
	outcome.Message = cmp.Or(strings.TrimSpace(outcome.Message), exit.LastLines(5), fmt.Sprintf("The command exited with %d.", exit.Code))
	return outcome, nil
}

// own marks a program as not the agent's, so that its end does not sweep the agent's children away.
func (s *Set) own(command process.Command) process.Command {
	command.Marker, command.Redactor = "", s.redactor
	return command
}
