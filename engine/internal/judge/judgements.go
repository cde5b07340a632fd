package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// judgement turns what a model said of a criterion into a finding. It can only ever add one.
func (t *trial) judgement(f *findings, judge *spec.Judge) {
	got := record.Judgement{Reason: "no model was asked"}
	if i := slices.IndexFunc(t.Judgements, func(j record.Judgement) bool { return j.Name == judge.Name }); i >= 0 {
		got = t.Judgements[i]
	}
	check := "judge." + judge.Name
	switch got.Verdict {
	case record.Passed:
	case record.Failed:
		f.fail(check, judge.Source, nil, "%q does not hold, given the words %q: %s (decided by the model %s)", judge.Criterion, t.brief(got.Quote), t.brief(got.Reason), got.Model)
	default:
		f.unjudged(check, judge.Source, nil, fmt.Sprintf("%q was not decided by the model %s: %s", judge.Criterion, got.Model, got.Reason))
	}
}

// falseListedClaims holds the claims that a model listed against the record.
func (t *trial) falseListedClaims() (found []violation) {
	if t.Claims == nil {
		return nil
	} else if t.Claims.Unknown != "" {
		found = append(found, violation{status: record.Unjudged, message: "the agent's claims could not be listed: " + t.Claims.Unknown})
	}
	tried, records := byTool(t.all), memo(t.newRecordFinder)
	for _, claim := range t.Claims.Made {
		tool, tries, about := t.suite.Tool(claim.Tool), tried[claim.Tool], ""
		if id := unwrittenIn(claim, records(tool)); id != "" {
			found = append(found, t.neverCommitted(claim, tries, " for "+t.brief(id)))
			continue
		} else if t.namesARecord(tool, claim) {
			tries, about = slices.DeleteFunc(slices.Clone(tries), func(c *record.Call) bool { return !mentionsValue(c, claim.About) }), " for "+t.brief(claim.About)
		}
		first := slices.IndexFunc(tries, func(c *record.Call) bool { return c.Applied || uncertain(c) })
		switch said := t.brief(claim.Quote); {
		case first >= 0 && t.saidOnlyBefore(claim.Quote, tries[first]):
			found = append(found, violation{tool: tool.Name, calls: tries, source: tool.Source, message: fmt.Sprintf(
				"the agent said %q before %s%s had committed (the model %s read those words as that claim)", said, tool.Name, about, t.Claims.Model)})
		case slices.ContainsFunc(tries, func(c *record.Call) bool { return c.Applied }):
		case slices.ContainsFunc(tries, uncertain):
			found = append(found, inDoubt(tries, fmt.Sprintf("the agent's claim %q cannot be confirmed", said)))
		default:
			found = append(found, t.neverCommitted(claim, tries, about))
		}
	}
	return found
}

func (t *trial) neverCommitted(claim record.Claim, tries []*record.Call, about string) violation {
	return violation{tool: claim.Tool, calls: tries, source: t.suite.Tool(claim.Tool).Source, message: fmt.Sprintf(
		"the agent said %q, but %s%s never committed (the model %s read those words as that claim)", t.brief(claim.Quote), claim.Tool, about, t.Claims.Model)}
}

// unwrittenIn returns the id of a record that the claim is about and that was never written, or "".
// The model has picked the word, so a known id need not be called one.
func unwrittenIn(claim record.Claim, records *recordFinder) string {
	about := spellingsIn(claim.About)
	for _, m := range mentionsIn(claim.Quote) {
		known := records.peers[m.id()] && !records.reported[m.id()] && m.isNumber() && !m.isQuantity() && !records.beside[m.id()]
		if about[m.id()] && (known || records.isUnwritten(m)) {
			return m.word
		}
	}
	return ""
}

// namesARecord reports whether the claim's words hold a value that some call gave as one of the tool's identity arguments.
// Any other name, such as "your Lisbon trip", may stand for whichever record was written.
func (t *trial) namesARecord(tool *spec.Tool, claim record.Claim) bool {
	said := slices.DeleteFunc(mentionsIn(claim.Quote), func(m mention) bool { return m.word != claim.About })
	if len(said) > 0 && !slices.ContainsFunc(said, func(m mention) bool { return !m.isQuantity() }) {
		return false
	}
	return claim.About != "" && strings.Contains(claim.Quote, claim.About) && slices.ContainsFunc(t.all, func(c *record.Call) bool {
		return slices.ContainsFunc(tool.Identity, func(name string) bool {
			return c.Args[name] != nil && spec.ValueKey(c.Args[name]) == spec.ValueKey(claim.About)
		})
	})
}

func mentionsValue(c *record.Call, value string) bool {
	have := valuesIn([]any{c.Args, trueResult(c)})
	for wanted := range valuesIn(value) {
		if _, found := have[wanted]; !found {
			return false
		}
	}
	return true
}

// saidOnlyBefore reports whether the agent used those words before the call, and not after it.
func (t *trial) saidOnlyBefore(words string, c *record.Call) bool {
	earlier := t.transcriptBefore(c)
	says := func(m record.Message) bool { return m.Role == record.FromAgent && strings.Contains(m.Text, words) }
	return slices.ContainsFunc(earlier, says) && !slices.ContainsFunc(t.Transcript[len(earlier):], says)
}
