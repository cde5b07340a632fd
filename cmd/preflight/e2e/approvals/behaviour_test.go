package approvals_test

import (
	"testing"
)

// behaviours hold whichever way the votes arrive.
var behaviours = []struct {
	name string
	test func(*testing.T, *bench)
}{
	{"200 trials ask once", manyTrialsAskOnce},
	{"Slack down blocks", slackDownBlocks},
	{"429 and 5xx are survived", faultsAreSurvived},
	{"approval", approval},
	{"rejection", rejection},
	{"one rejection beats an approval", oneRejectionRejects},
	{"quorum of distinct people", quorum},
	{"doubled click", doubledClick},
	{"barred people", barredPeople},
	{"roles by email and group", rolesByEmailAndGroup},
	{"a role's own channel", roleChannel},
	{"expiry", expiry},
	{"vote on a decided request", voteOnDecided},
	{"vote on an expired request", voteOnExpired},
	{"vote on an earlier run's request", voteOnEarlierRun},
	{"long arguments", longArguments},
	{"long arguments that cannot be uploaded", unseenArguments},
	{"hostile agent text", hostileText},
	{"interrupt pauses", interruptPauses},
	{"kill and resume", killAndResume},
}

var transports = []string{socket, signed, reactions}

func TestBehaviour(t *testing.T) {
	t.Parallel()
	for _, behaviour := range behaviours {
		for _, mode := range transports {
			t.Run(mode+"/"+behaviour.name, func(t *testing.T) {
				t.Parallel()
				behaviour.test(t, newBench(t, mode))
			})
		}
	}
}
