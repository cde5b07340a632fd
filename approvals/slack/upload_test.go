package slack

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A slowLink answers the calls of an upload, whose bytes take this long.
type slowLink time.Duration

func (l slowLink) RoundTrip(r *http.Request) (*http.Response, error) {
	_, _ = io.Copy(io.Discard, r.Body)
	if r.URL.Path == "/upload" {
		sleep(r.Context(), time.Duration(l))
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	const answer = `{"ok": true, "file_id": "F1", "upload_url": "http://slack.test/upload"}`
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(answer))}, nil
}

func TestUploadTimeFitsItsSize(t *testing.T) {
	env := map[string]string{"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_API_URL": "http://slack.test/api"}
	for size, arrives := range map[int]bool{4 << 20: true, 100: false} {
		synctest.Test(t, func(t *testing.T) {
			a, err := newAPI(func(name string) string { return env[name] })
			if err != nil {
				t.Fatal(err)
			}
			a.connections.RegisterProtocol("http", slowLink(time.Minute))
			if err := a.upload(t.Context(), File{"report.html", strings.Repeat("a", size)}, place{Channel: "C1"}); (err == nil) != arrives {
				t.Errorf("%d bytes in a minute: %v", size, err)
			}
		})
	}
}
