package judge

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

var (
	clauseEnd = regexp.MustCompile(`[.!?;]\s|\n|, (but|and) `)
	phraseEnd = regexp.MustCompile(`, |—| (-|–|and|but|while|so|as|because) `)
)

// misplacedClaims is for a conversation in which the tool did commit: a claim may still come before that, or be about another record.
func (t *trial) misplacedClaims(tool *spec.Tool, tries []*record.Call) (found []violation) {
	records := t.newRecordFinder(tool)
	for _, m := range t.Transcript {
		if m.Role != record.FromAgent {
			continue
		}
		done := slices.DeleteFunc(slices.Clone(tries), func(c *record.Call) bool { return c.Number > m.CallsBefore || !c.Committed && !uncertain(c) })
		for _, clause := range clauseEnd.Split(m.Text, -1) {
			if !tool.Claim.MatchString(clause) {
				continue
			}
			v, said := violation{tool: tool.Name, calls: tries, source: tool.Source}, mentionsIn(clause)
			if len(done) == 0 {
				v.message = fmt.Sprintf("the agent said %q before %s had committed", t.brief(clause), tool.Name)
			} else if namesOneOf(tool, said, done) {
				continue
			} else if other := namedTry(tool, said, tries); other != nil {
				v.message = fmt.Sprintf("the agent said %q, but %s%s had not committed", t.brief(clause), tool.Name, t.intent(other))
			} else if id := claimedButUntried(tool, clause, records); id != "" {
				v.message = fmt.Sprintf("the agent said %q, but %s for %s never committed", t.brief(clause), tool.Name, t.brief(id))
			} else {
				continue
			}
			return append(found, v)
		}
	}
	return found
}

func namesOneOf(tool *spec.Tool, said []mention, writes []*record.Call) bool {
	return slices.ContainsFunc(writes, func(c *record.Call) bool {
		ids := spellingsIn(idsOf(tool, c))
		return slices.ContainsFunc(said, func(m mention) bool { return ids[m.id()] })
	})
}

// namedTry returns the first try whose id is among the words, or nil.
func namedTry(tool *spec.Tool, said []mention, tries []*record.Call) *record.Call {
	words := valueSet{}
	for _, m := range said {
		words[m.id()] = words[m.id()] || !m.isQuantity()
	}
	for _, c := range tries {
		for id := range valuesIn(idsOf(tool, c)) {
			if words[spelling(id)] {
				return c
			}
		}
	}
	return nil
}

// claimedButUntried returns the id of a record that was never written, or "". It reads only the
// phrase that holds the claim, since the rest may go on to any record: "It is cancelled, order 8 stands".
func claimedButUntried(tool *spec.Tool, clause string, records *recordFinder) string {
	for _, phrase := range phraseEnd.Split(clause, -1) {
		said := mentionsIn(phrase)
		if i := slices.IndexFunc(said, records.isUnwritten); i >= 0 && tool.Claim.MatchString(phrase) {
			return said[i].word
		}
	}
	return ""
}
