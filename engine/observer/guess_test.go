package observer

import (
	"net/http"
	"strings"
	"testing"
)

// A read may go to the real host, so no write must be taken for one.
func TestWhichRequestsRead(t *testing.T) {
	for _, c := range []struct {
		line, target string
		args         map[string]any
		reads        bool
	}{
		{line: "GET /v1/orders/7/refunds", reads: true},
		{line: "GET /posts", reads: true},
		{line: "GET /api/chat.postMessage"},
		{line: "GET /orders/7/cancel"},
		{line: "POST /api/conversations.list", reads: true},
		{line: "POST /v1/search", reads: true},
		{line: "POST /v1/get_or_create_user"},
		{line: "POST /v1/orders/7/status"},
		{line: "POST /v1/lists"},
		{line: "POST /v1/list"},
		{line: "POST /v1/history"},
		{line: "POST /api/list.create"},
		{line: "DELETE /v1/search"},
		{line: "POST /", target: "DynamoDB_20120810.GetItem", reads: true},
		{line: "POST /", target: "AmazonSQS.ReceiveMessage"},
		{line: "POST /", args: map[string]any{"Action": "DescribeInstances"}, reads: true},
		{line: "GET /", args: map[string]any{"Action": "TerminateInstances"}},
		{line: "POST /graphql", args: map[string]any{"query": "query Q { issues { id } }"}, reads: true},
		{line: "POST /graphql", args: map[string]any{"query": "query Q { a } mutation M { b }"}},
		{line: "POST /v1/query", args: map[string]any{"query": "DELETE FROM orders"}},
	} {
		method, path, _ := strings.Cut(c.line, " ")
		call := &Call{Request: &Request{Method: method, Path: path}, Args: c.args}
		if call.guess(http.Header{"X-Amz-Target": {c.target}}, nil); call.Reads != c.reads {
			t.Errorf("%+v: reads is %t", c, call.Reads)
		}
	}
}

func TestWhichCommandsRead(t *testing.T) {
	for line, reads := range map[string]bool{
		"kubectl -n shop get deploy":        true,
		"aws ec2 describe-instances":        true,
		"gh pr view 7":                      true,
		"kubectl exec web -- ls":            false,
		"kubectl -n logs delete pod web":    false,
		"kubectl rollout status web":        false,
		"gh api -X DELETE repos/a/status":   false,
		"ssh status reboot":                 false,
		"shopctl restock --note list":       false,
		"shopctl items restock later check": false,
	} {
		if got := CommandVerb(strings.Fields(line)) == Reads; got != reads {
			t.Errorf("%s: reads is %t", line, got)
		}
	}
}
