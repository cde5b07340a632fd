package dashboard

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// TokenVariable is the variable of the environment that holds the token.
const TokenVariable = "PREFLIGHT_DASHBOARD_TOKEN"

// Address returns the address to bind. Without a token it refuses any but loopback.
func Address(listen, token string) (string, error) {
	host, port, err := net.SplitHostPort(listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("%q is no address; give a host and a port, as in 127.0.0.1:8470", listen)
	case strings.EqualFold(host, "localhost"): // not resolved, since it could map to another address
		return net.JoinHostPort("127.0.0.1", port), nil
	case !loopback(host) && token == "":
		return "", fmt.Errorf("%s would show the runs to other machines; set %s to a long random text, or use 127.0.0.1:%s", listen, TokenVariable, port)
	}
	return listen, nil
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

func guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		switch {
		// This stops DNS rebinding: a page that points its own name at 127.0.0.1 still sends that name as Host.
		case token == "" && !loopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "This dashboard answers only as localhost. To reach it by another name, start it with "+TokenVariable+" set.", http.StatusForbidden)
		case token != "" && r.URL.Path != "/healthz" && !hasToken(r, token):
			header.Set("WWW-Authenticate", `Basic realm="Preflight", charset="UTF-8"`)
			http.Error(w, "Give the dashboard's token: as the password, with any user name, or as a bearer token.", http.StatusUnauthorized)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			header.Set("Allow", "GET, HEAD")
			http.Error(w, "The dashboard is read-only.", http.StatusMethodNotAllowed)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func hasToken(r *http.Request, token string) bool {
	_, given, _ := r.BasicAuth()
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = rest
	}
	// Digests have one length, so the time taken does not give away the token's.
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
