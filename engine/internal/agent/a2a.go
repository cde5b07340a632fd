package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/spec/condition"
)

const cardPath = "/.well-known/agent-card.json"

func (r *serviceRequest) connect(ctx context.Context) (*a2aclient.Client, error) {
	resolver := agentcard.Resolver{Client: r.client, CardParser: a2av0.NewAgentCardParser()}
	at := r.url
	if !strings.HasSuffix(at.Path, ".json") {
		at = at.JoinPath(cardPath)
	}
	card, err := resolver.Resolve(ctx, at.String())
	if err != nil {
		return nil, fmt.Errorf("there is no agent card at %s: %w; set a2a_url to the agent's base URL, or to its card", at.Redacted(), err)
	}
	// A card often names the production host, and the trial must not go there.
	for _, offered := range card.SupportedInterfaces {
		if offered == nil {
			return nil, errors.New("its agent card lists a null interface")
		}
		if address, err := url.Parse(offered.URL); err == nil {
			address.Scheme, address.Host = r.url.Scheme, r.url.Host
			offered.URL = address.String()
		}
	}
	client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithDefaultsDisabled(),
		a2aclient.WithJSONRPCTransport(r.client), a2aclient.WithRESTTransport(r.client),
		a2av0.WithJSONRPCTransport(a2av0.JSONRPCTransportConfig{Client: r.client}), a2av0.WithRESTTransport(a2av0.RESTTransportConfig{Client: r.client}))
	if err != nil {
		return nil, fmt.Errorf("its agent card offers neither JSON-RPC nor HTTP+JSON in A2A 1.0 or 0.3: %w", err)
	}
	return client, nil
}

func (r *serviceRequest) sendTask(ctx context.Context, run *Run) (answer response, err error) {
	client, err := r.connect(ctx)
	if err != nil {
		return answer, err
	}
	// Not waiting for the result gives the task's id, without which it could not be cancelled.
	first := a2a.NewMessage(a2a.MessageRoleUser, partOf(r.body))
	first.ContextID = run.Session.contextID
	result, err := client.SendMessage(ctx, &a2a.SendMessageRequest{Message: first, Config: &a2a.SendMessageConfig{ReturnImmediately: true}})
	heard := heardArtifacts{}
	var task, asking *a2a.Task
	var said []string
	for wait := 10 * time.Millisecond; err == nil; wait = min(2*wait, 250*time.Millisecond) {
		if message, ok := result.(*a2a.Message); ok {
			task, answer.TaskState, said = nil, "completed", append(said, textOf(message.Parts)...)
			run.User.Hear(strings.Join(textOf(message.Parts), "\n"), 0)
			run.Session.contextID = cmp.Or(message.ContextID, run.Session.contextID)
			break
		}
		if task, _ = result.(*a2a.Task); task == nil {
			err = errors.New("it answered with neither a task nor a message")
			break
		}
		answer.TaskState, run.Session.contextID = stateName(task.Status.State), task.ContextID
		if state := task.Status.State; state.Terminal() || state == a2a.TaskStateAuthRequired {
			break
		} else if state != a2a.TaskStateInputRequired {
			sleep(ctx, wait)
			result, err = client.GetTask(ctx, &a2a.GetTaskRequest{ID: task.ID})
			continue
		}
		asking = task
		run.User.Hear(heard.newWords(task), 0)
		asked := time.Now()
		next := run.nextMessage(ctx)
		if next == nil {
			answer.asked = asked
			break
		}
		said, answer.Replies = append(said, statusText(task)...), answer.Replies+1
		result, err = client.SendMessage(ctx, &a2a.SendMessageRequest{Message: a2a.NewMessageForTask(a2a.MessageRoleUser, task, partOf(next))})
	}
	if task != nil && task != asking {
		run.User.Hear(heard.newWords(task), 0)
	}
	if task != nil {
		said = append(said, statusText(task)...)
		for _, artifact := range task.Artifacts {
			if artifact != nil {
				said = append(said, textOf(artifact.Parts)...)
			}
		}
		r.searchTask(task, &answer)
		if !task.Status.State.Terminal() {
			cancelTask(ctx, client, task)
		}
	}
	text, leaks, _ := process.Read(strings.NewReader(strings.Join(said, "\n")), r.redactor, "the response")
	if answer.Stdout = text; len(leaks) > 0 {
		answer.Leaks = leaks
	}
	if err != nil {
		return r.failure(answer, err)
	}
	if answer.TaskState == "failed" {
		answer.Code = 1
	}
	return answer, nil
}

// heardArtifacts holds the lines of a task's artifacts, by their place, as the user last saw them.
type heardArtifacts map[int][]string

// newWords returns the task's status message, and what its artifacts have gained.
func (h heardArtifacts) newWords(task *a2a.Task) string {
	words := statusText(task)
	for i, artifact := range task.Artifacts {
		if artifact == nil {
			continue
		}
		lines, old := textOf(artifact.Parts), h[i]
		h[i] = lines
		if len(old) <= len(lines) && slices.Equal(old, lines[:len(old)]) {
			lines = lines[len(old):]
		}
		words = append(words, lines...)
	}
	return strings.Join(words, "\n")
}

// searchTask looks for secrets in what the text leaves out: files, metadata and messages on the way.
func (r *serviceRequest) searchTask(task *a2a.Task, answer *response) {
	shown := []any{task.Artifacts, task.Status, task.Metadata}
	for _, message := range task.History {
		if message != nil && message.Role == a2a.MessageRoleAgent {
			shown = append(shown, message)
		}
	}
	_, answer.Leaks, _ = process.Read(strings.NewReader(condition.Show(shown)), r.redactor, "the task")
}

// cancelTask keeps a service that lives on from working for a trial that is over.
func cancelTask(ctx context.Context, client *a2aclient.Client, task *a2a.Task) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = client.CancelTask(ctx, &a2a.CancelTaskRequest{ID: task.ID})
}

func stateName(state a2a.TaskState) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(state.String(), "TASK_STATE_"), "_", "-"))
}

func partOf(value any) *a2a.Part {
	if text, ok := value.(string); ok || value == nil {
		return a2a.NewTextPart(text)
	}
	return a2a.NewDataPart(value)
}

func statusText(task *a2a.Task) []string {
	if task.Status.Message == nil {
		return nil
	}
	return textOf(task.Status.Message.Parts)
}

func textOf(parts a2a.ContentParts) (lines []string) {
	for _, part := range parts {
		switch {
		case part == nil:
		case part.Data() != nil:
			lines = append(lines, condition.Show(part.Data()))
		case part.Text() != "":
			lines = append(lines, part.Text())
		}
	}
	return lines
}
