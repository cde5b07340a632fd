package protocols_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestServiceThatLeavesBeforeTheDecisionIsCalledAgain(t *testing.T) {
	t.Parallel()
	slack, address := fakeslack.New(t, fakeslack.User{ID: "U0A"}), testkit.FreeAddress(t)
	patience, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	var requests atomic.Int32
	service := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if requests.Add(1) > 1 {
			post("http://"+address+"/tools/pay", "", nil)
			return
		}
		held, _ := http.NewRequestWithContext(patience, http.MethodPost, "http://"+address+"/tools/pay", nil)
		if response, err := http.DefaultClient.Do(held); err == nil {
			_ = response.Body.Close()
		}
	}))
	run := testkit.Start(t, testkit.Suite(t, serviceTools+agent(urlLine(service), fixed(address))+approvalPolicy("pay")+scenario("s", "", "completed", "", "effects = { pay = 1 }")), slack.Env())
	message := slack.Await()
	giveUp()
	run.AwaitParked()
	slack.React(message, fakeslack.Approve("U0A"))
	if trial := run.Wait(0).Trials()[0]; len(trial.Parked) != 1 || trial.Parked[0].Calls[0].Committed {
		t.Errorf("want one parked execution with no effect, got %+v", trial.Parked)
	}
}
