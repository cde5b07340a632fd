//go:build integration

package protocols_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestIntegrationVendorSDKs(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.Abs("testdata/model")
	if _, err := os.Stat(filepath.Join(dir, ".venv", "installed")); err != nil {
		t.Fatalf("%v; run these tests with make integration", err)
	}
	top := newAPI(t).block("openai_secret = \"KEY\"\nanthropic_secret = \"KEY\"") + fmt.Sprintf(`
secret "KEY" { value = "sk-not-a-real-key" }
agent "a" {
  command = [%q, "sdk_agent.py"]
  dir     = %q
  env     = { ANTHROPIC_OPEN_TELEMETRY = "false" }
}
`, filepath.Join(dir, ".venv", "bin", "python"), dir)
	all := steps("chat plain", "chat streamed", "responses plain", "responses streamed", "messages plain", "messages streamed")
	const turn = "turn {\ntext = \"Well.\"\ncall \"drop\" { args = { name = \"prod\" } }\ncall \"list\" {}\n}\n"
	_, trials := runCases(t, top, 0, map[string]modelCase{
		"real":     {steps: all, blocks: fault("rate_limit", onModel, "call = 5\nretry_after = \"10ms\""), condition: "usage.tokens == 720 && usage.calls == 7"},
		"scripted": {steps: all, blocks: "model {\n" + strings.Repeat(turn, 6) + "}"},
		"broken":   {steps: steps("chat streamed", "chat plain", "messages plain"), blocks: fault("cut_stream", onModel) + fault("outage", onModel, "status = 529\nretry_after = \"10ms\"")},
	})
	stdout := func(name string) string { return trials[name].Processes[0].Stdout.String() }
	for name, line := range map[string]string{"real": "hi []\n", "scripted": "Well. [('drop', {'name': 'prod'}), ('list', {})]\n"} {
		if stdout(name) != strings.Repeat(line, 6) {
			t.Errorf("%s: the SDKs understood:\n%s", name, stdout(name))
		}
	}
	if want := "APIConnectionError\nInternalServerError\nOverloadedError\n"; stdout("broken") != want {
		t.Errorf("the SDKs raised:\n%s", stdout("broken"))
	}
}
