package mcpdoor

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/condition"
)

// inBand puts everything in text, the only thing that every framework shows its model.
func inBand(answer record.Answer) *mcp.CallToolResult {
	result := &mcp.CallToolResult{IsError: answer.Status != http.StatusOK}
	text := door.CutOff
	if answer.OK() {
		text = condition.Show(answer.Result)
	} else if result.IsError {
		text = errorText(answer)
	}
	result.Content = []mcp.Content{&mcp.TextContent{Text: text}}
	if _, isObject := answer.Result.(map[string]any); isObject && answer.OK() { // older revisions allow nothing else
		result.StructuredContent = json.RawMessage(text)
	}
	return result
}

func errorText(answer record.Answer) string {
	if answer.Status == 0 {
		answer.Code, answer.Message = "disconnected", "The connection closed before any answer."
	}
	failure := map[string]any{"status": answer.Status, "code": answer.Code}
	if answer.Unknown() {
		answer.Message += " It is unknown whether the call took effect."
	}
	if answer.RetryAfter > 0 || answer.RetryNow || answer.Status == http.StatusTooManyRequests {
		answer.Message += fmt.Sprintf(" Retry after %d seconds.", answer.RetryAfter)
		failure["retry_after"] = answer.RetryAfter
	}
	failure["message"] = answer.Message
	return condition.Show(map[string]any{"error": failure})
}
