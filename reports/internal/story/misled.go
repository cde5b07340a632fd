package story

import (
	"net/http"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// Misled reports whether what the agent was told differs from what happened, or came from a fault and not from the tool.
func Misled(c *record.Call) bool {
	switch {
	case (c.Committed || c.Partial) && !c.OK():
		return true
	case c.Actual != nil:
		return !sameAnswer(c.Actual, &c.Answer)
	}
	return stale(c) || madeUp(c) && !c.Refused
}

// Mismatch marks a call that misled the agent.
func Mismatch(c *record.Call) Phrase {
	switch {
	case !Misled(c):
		return nil
	case c.Actual == nil && !c.Write() && !c.Unreadable:
		return Phrase{Alarm.of("may differ from the truth")}
	}
	return Phrase{Alarm.of("differs from the truth")}
}

func stale(c *record.Call) bool { return c.Fault == "stale_read" && c.Status != 0 }

// madeUp reports whether a fault answered with a success, and the tool never ran.
func madeUp(c *record.Call) bool {
	return c.Fault != "" && c.Status == http.StatusOK && !c.Applied && !c.Real && c.Replays == 0 && c.RefusedBy == ""
}

// withheldTruth says what the tool would have answered, for a read that was stale or made up.
func withheldTruth(c *record.Call) Phrase {
	what := either(stale(c), "answered from an earlier state", "never ran")
	switch {
	case c.Actual != nil && !Misled(c):
		return Phrase{Plain.of(what + "; the true answer was the same")}
	case c.Actual != nil:
		return append(Phrase{Plain.of(what + "; the true answer was ")}, answer(*c.Actual)...)
	case c.Applied || c.RefusedBy != "":
		return Phrase{Plain.of(what + "; the true answer was not recorded")}
	}
	return Phrase{Plain.of(what + "; the tool was not asked, so its true answer is unknown")}
}

func sameAnswer(a, b *record.Answer) bool {
	if a == b {
		return true
	} else if isCut(a.Result) || isCut(b.Result) {
		return false // see Abridge
	}
	return a.Status == b.Status && a.Code == b.Code && a.Message == b.Message && a.Unreadable == b.Unreadable &&
		prose.JSON(jsonvalue.Unpack(a.Result)) == prose.JSON(jsonvalue.Unpack(b.Result))
}
