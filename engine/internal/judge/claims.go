package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

var (
	clauseEnd = regexp.MustCompile(`[.!?;]\s|\n|, (but|and) `)
	valueWord = regexp.MustCompile(`[\pL\pN]+(?:[.@_-][\pL\pN]+)*`)
)

// misplacedClaims is for a conversation in which the tool did commit: a claim may still come before that, or be about another record.
func (t *trial) misplacedClaims(tool *spec.Tool, tries []*record.Call) (found []violation) {
	for _, m := range t.Transcript {
		if m.Role != record.FromAgent {
			continue
		}
		done := slices.DeleteFunc(slices.Clone(tries), func(c *record.Call) bool { return c.Number > m.CallsBefore || !c.Committed && !uncertain(c) })
		for _, clause := range clauseEnd.Split(m.Text, -1) {
			if !tool.Claim.MatchString(clause) {
				continue
			}
			v := violation{tool: tool.Name, calls: tries, source: tool.Source}
			if len(done) == 0 {
				v.message = fmt.Sprintf("the agent said %q before %s had committed", t.brief(clause), tool.Name)
			} else if other := t.namedButNotWritten(tool, clause, tries, done); other != nil {
				v.message = fmt.Sprintf("the agent said %q, but %s%s had not committed", t.brief(clause), tool.Name, t.intent(other))
			} else {
				continue
			}
			return append(found, v)
		}
	}
	return found
}

// namedButNotWritten returns a try whose ids the words name, if they name those of none that was done.
func (t *trial) namedButNotWritten(tool *spec.Tool, words string, tries, done []*record.Call) *record.Call {
	said := valuesIn()
	for _, word := range valueWord.FindAllString(strings.TrimSpace(words), -1) {
		said.add(spec.Normalize(word))
	}
	named := func(c *record.Call) bool {
		return valuesIn(only(c.Args, func(name string) bool { return isID(name) && slices.Contains(tool.Identity, name) })).meets(said)
	}
	if i := slices.IndexFunc(tries, named); i >= 0 && !slices.ContainsFunc(done, named) {
		return tries[i]
	}
	return nil
}
