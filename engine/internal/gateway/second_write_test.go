package gateway

import (
	"testing"

	"github.com/preflight/preflight/spec/jsonvalue"
)

func TestTheAnswerToARepeatedKey(t *testing.T) {
	for name, c := range map[string]struct {
		first, again string
		second       bool
	}{
		"the same":          {`{"id": "a"}`, `{"id": "a"}`, false},
		"it has moved on":   {`{"refundId": "a", "status": "pending"}`, `{"refundId": "a", "status": "paid"}`, false},
		"another request":   {`{"request_id": "1", "at": "2026-01-01T00:00:00Z"}`, `{"request_id": "2", "at": "2026-01-01T00:00:01Z"}`, false},
		"it says so":        {`{"status": "sent"}`, `{"status": "duplicate"}`, false},
		"a flag says so":    {`{"replayed": false}`, `{"replayed": true}`, false},
		"another id":        {`{"data": {"id": "a"}, "shop_id": "s"}`, `{"data": {"id": "b"}, "shop_id": "s"}`, true},
		"the next long id":  {`{"id": 1234567890123456789}`, `{"id": 1234567890123456790}`, true},
		"a count":           {`{"sent": 1}`, `{"sent": 2}`, true},
		"an id it was sent": {`{"order_id": "o-1", "left": 60}`, `{"order_id": "o-1", "left": 20}`, true},
		"text":              {`"made 1"`, `"made 2"`, true},
	} {
		var answers []any
		if err := jsonvalue.Unmarshal([]byte("["+c.first+","+c.again+"]"), &answers); err != nil {
			t.Fatal(err)
		}
		if got := isSecondWrite(map[string]any{"order": "o-1"}, answers[0], answers[1]); got != c.second {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
