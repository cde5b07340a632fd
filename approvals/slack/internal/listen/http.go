package listen

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	slackgo "github.com/slack-go/slack"
)

const (
	defaultAddress = "127.0.0.1:3000"
	maxPayload     = 1 << 20
	// A timestamp is good for five minutes either side of now, so a signature must be remembered for ten.
	remembered = 10 * time.Minute
)

// HTTP takes Slack's signed requests at address, on any path.
func HTTP(address, signingSecret string, config Config) (*Listener, error) {
	if signingSecret == "" {
		return nil, errors.New(`the Slack mode "http" needs SLACK_SIGNING_SECRET; copy it from the Basic Information page of the app`)
	}
	port, err := net.Listen("tcp", cmp.Or(address, defaultAddress))
	if err != nil {
		return nil, fmt.Errorf("cannot take Slack's requests: %w; set listen in the slack block to a free host:port", err)
	}
	l := &Listener{config: config}
	server := &http.Server{
		Handler:     &receiver{listener: l, secret: signingSecret, seen: map[string]time.Time{}},
		ReadTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0),
	}
	l.stop = func() {
		ctx, cancel := context.WithTimeout(context.Background(), ackWithin+time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}
	go func() {
		if err := server.Serve(port); !errors.Is(err, http.ErrServerClosed) {
			config.Trouble(fmt.Errorf("the port for Slack's requests closed: %w", err))
		}
	}()
	return l, nil
}

type receiver struct {
	listener *Listener
	secret   string
	mu       sync.Mutex
	seen     map[string]time.Time // by signature
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxPayload))
	if err != nil || request.Method != http.MethodPost {
		http.Error(w, "not a request from Slack", http.StatusBadRequest)
		return
	}
	// Only the body is signed, so nothing is read from the query.
	form, _ := url.ParseQuery(string(body))
	if form.Has("ssl_check") {
		return // Slack's test of the certificate need not be signed, and wants an empty 200
	}
	signed, replayed := r.signed(request.Header, body), false
	if signed {
		replayed = r.remember(request.Header.Get("X-Slack-Signature"))
	}
	if !signed || replayed {
		r.listener.config.Warn("a request to the Slack listener was refused as forged, stale or replayed; if clicks do not count, check SLACK_SIGNING_SECRET and this machine's clock")
		http.Error(w, "refused", http.StatusUnauthorized)
		return
	}
	var callback slackgo.InteractionCallback
	if json.Unmarshal([]byte(form.Get("payload")), &callback) != nil {
		http.Error(w, "the payload cannot be read", http.StatusBadRequest)
		return
	}
	r.listener.handle(callback)
}

func (r *receiver) signed(header http.Header, body []byte) bool {
	verifier, err := slackgo.NewSecretsVerifier(header, r.secret)
	if err == nil {
		_, err = verifier.Write(body)
	}
	return err == nil && verifier.Ensure() == nil
}

// remember records a valid signature, and reports whether it was seen before, in any letter case.
func (r *receiver) remember(signature string) (replayed bool) {
	signature = strings.TrimPrefix(strings.ToLower(signature), "v0=")
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.seen, func(_ string, at time.Time) bool { return time.Since(at) > remembered })
	_, replayed = r.seen[signature]
	r.seen[signature] = time.Now()
	return replayed
}
