package agent

import (
	"crypto/rand"
	"strings"
)

// self tells what this process made from what any other did.
var self = strings.ToLower(rand.Text()[:10])

// tempPrefix begins the name of each of this process's temporary folders.
func tempPrefix() string { return "preflight-" + self + "-" }
