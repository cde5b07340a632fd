package fakeslack

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// SetRequestURL has clicks delivered by signed HTTP. Call it before Env.
func (s *Server) SetRequestURL(address string) { s.locked(func() { s.requestURL = address }) }

// A Request is a payload on its way to the request URL. A test may spoil it, or send it twice.
type Request struct{ Body, Timestamp, Signature string }

// Sign wraps a payload as Slack would at that time, given that secret.
func Sign(payload []byte, secret string, at time.Time) Request {
	r := Request{Body: url.Values{"payload": {string(payload)}}.Encode(), Timestamp: fmt.Sprint(at.Unix())}
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "v0:%s:%s", r.Timestamp, r.Body)
	r.Signature = fmt.Sprintf("v0=%x", mac.Sum(nil))
	return r
}

// SSLCheck is how Slack tests the request URL's certificate. It is not signed.
func SSLCheck() Request { return Request{Body: "ssl_check=1&token=legacy"} }

// Send posts to the request URL, and waits no longer than Slack does.
func (s *Server) Send(r Request) (status int, answer []byte, err error) {
	var address string
	s.locked(func() { address = s.requestURL })
	request, err := http.NewRequest(http.MethodPost, address, strings.NewReader(r.Body))
	if err != nil {
		return 0, nil, err
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("X-Slack-Request-Timestamp", r.Timestamp)
	request.Header.Set("X-Slack-Signature", r.Signature)
	response, err := (&http.Client{Timeout: deadline}).Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

func (s *Server) sendSigned(payload []byte) ([]byte, error) {
	status, answer, err := s.Send(Sign(payload, SigningSecret, time.Now()))
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("HTTP %d: %s", status, answer)
	}
	return answer, err
}
