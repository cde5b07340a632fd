package spec_test

import _ "github.com/preflight/preflight/engine" // registers the faults and checks that suites name
