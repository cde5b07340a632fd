package upstream

import (
	"context"
	"errors"
	"net/http"

	"github.com/preflight/preflight/spec"
)

// Reach sends a REST upstream's own address a HEAD with its headers, and returns the status. It names no tool's route.
func (s *Set) Reach(ctx context.Context, u *spec.Upstream) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, s.expand(u.HTTPURL), nil)
	if err != nil {
		return 0, errors.New("its http_url is not a URL")
	}
	response, err := s.client(u).Do(request)
	if err != nil {
		return 0, errors.Unwrap(err) // less the URL, which may hold a secret
	}
	return response.StatusCode, response.Body.Close()
}
