package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/preflight/preflight/engine/internal/authority"
	"github.com/preflight/preflight/engine/internal/process"
)

// caVariables are those in which HTTP clients look for their roots.
var caVariables = []string{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE", "HTTPLIB2_CA_CERTS", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"}

// openNetwork leads the agent's requests for outside hosts to the trial's door.
func (e *execution) openNetwork(context.Context) (_ func(), err error) {
	var ca *authority.Authority
	if ca, e.caBundle, err = e.host.Shared.trust.open(e.config.Shell["SSL_CERT_FILE"]); err != nil {
		return nil, fmt.Errorf("cannot make the run's certificate: %w; set TMPDIR to a folder with room", err)
	}
	e.door.Certify(ca)
	const loopback = "localhost,127.0.0.1,::1"
	e.agentVariables = map[string]string{
		"HTTP_PROXY": e.urls.API, "http_proxy": e.urls.API, "HTTPS_PROXY": e.urls.API, "https_proxy": e.urls.API,
		"NO_PROXY": loopback, "no_proxy": loopback, "NODE_USE_ENV_PROXY": "1",
	}
	for _, name := range caVariables {
		e.agentVariables[name] = e.caBundle
	}
	return nil, nil
}

// trust is a run's CA, and the file that tells agents of it. Both are made on first use.
type trust struct {
	mu     sync.Mutex
	ca     *authority.Authority
	bundle string
}

func (t *trust) open(usersRoots string) (_ *authority.Authority, bundle string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ca != nil {
		return t.ca, t.bundle, nil
	}
	ca, err := authority.New()
	if err != nil {
		return nil, "", err
	}
	file, err := process.TempFile()
	if err != nil {
		return nil, "", err
	}
	_, err = file.Write(ca.Bundle(usersRoots))
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return nil, "", err
	}
	t.ca, t.bundle = ca, file.Name()
	return t.ca, t.bundle, nil
}

func (t *trust) close() {
	if t.ca != nil {
		_ = os.Remove(t.bundle)
	}
}
