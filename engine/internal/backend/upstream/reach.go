package upstream

import (
	"context"
	"errors"
	"maps"
	"net/http"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/spec"
)

// Reach sends a REST upstream's own address a HEAD with its headers, and returns the status. It names no tool's route.
func (s *Set) Reach(ctx context.Context, u *spec.Upstream) (status int, err error) {
	if u.StartsHTTP() { // it is started for this request alone, with the folder that a trial would give it
		folder, err := process.NewFolder("")
		if err != nil {
			return 0, err
		}
		defer folder.Remove()
		setting := s.setting
		setting.Folder, setting.Own = folder, maps.Clone(setting.Own)
		setting.Own["PREFLIGHT_WORKDIR"] = folder.Work
		s = New(s.ctx, s.redactor, setting)
		defer s.Close()
	}
	if u, err = s.located(u); err != nil {
		return 0, err
	}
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
