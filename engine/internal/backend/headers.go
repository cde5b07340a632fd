package backend

import (
	"net/http"
	"regexp"
	"strings"
)

// EndToEnd returns a copy of the headers without those that belong to one connection.
func EndToEnd(header http.Header) http.Header {
	kept := header.Clone()
	for _, listed := range header.Values("Connection") {
		for name := range strings.SplitSeq(listed, ",") {
			kept.Del(strings.TrimSpace(name))
		}
	}
	for _, name := range []string{
		"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade", "Content-Length", "Expect",
	} {
		kept.Del(name)
	}
	return kept
}

var linkTarget = regexp.MustCompile(`<[^<>]*>`)

// RewriteLinks replaces each URL in the headers that a client follows.
func RewriteLinks(header http.Header, rewrite func(string) string) {
	for _, name := range []string{"Location", "Content-Location", "Operation-Location"} {
		for i, link := range header[name] {
			header[name][i] = rewrite(link)
		}
	}
	for i, links := range header["Link"] {
		header["Link"][i] = linkTarget.ReplaceAllStringFunc(links, func(link string) string {
			return "<" + rewrite(link[1:len(link)-1]) + ">"
		})
	}
}
