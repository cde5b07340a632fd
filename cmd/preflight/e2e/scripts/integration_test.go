//go:build integration

package scripts_test

import "testing"

func TestIntegrationScripts(t *testing.T) { runScripts(t, "integration") }
