package approvals_test

import (
	"fmt"
	"strings"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

// chatShop makes the large refund at the user's second message.
func chatShop(second string) shop {
	return shop{script: "print How much?", agent: `chat { prompt = "You: $" }`, command: "puppet|chat", scenario: fmt.Sprintf("replies = [%q]\n%s", second, completes)}
}

func TestAnApproverSeesTheConversationAsText(t *testing.T) {
	t.Parallel()
	slack := newBench(t, reactions)
	run := slack.start(chatShop("print <!channel> | " + refund))
	message := slack.Await()
	testkit.Contains(t, message.Shown, "The user last said", "call refund", `agent said "How much?"`)
	if strings.Contains(message.Shown, "<!channel>") {
		t.Errorf("the user's words are markup: %s", message.Shown)
	}
	slack.React(message, fake.Approve("U0A"))
	wantTrials(t, run.Wait(0), record.Passed, 1)
}

func TestAParkedConversationIsHeldAgain(t *testing.T) {
	t.Parallel()
	slack := newBench(t, reactions)
	run := slack.start(chatShop("patience 5s | " + refund))
	message := slack.Await()
	run.AwaitParked()
	slack.React(message, fake.Approve("U0A"))
	if trial := wantTrials(t, run.Wait(0), record.Passed, 1); len(trial.Parked) != 1 || len(trial.Transcript) != 4 {
		t.Errorf("%+v", trial)
	}
}
