package story

import (
	"fmt"

	"github.com/preflight/preflight/engine/record"
)

// Said gives the words of a message, and what is known of them. It follows the speaker's name.
func Said(m record.Message) Phrase {
	return Phrase{Data.of(m.Text)}.with(m.Confirms, Good.of(" (a yes)")).with(m.Model != "", Dim.of(" (played by the model "+m.Model+")"))
}

func messageStep(m record.Message) Step {
	arrow := Arrow{"agent", "user", "ask"}
	if m.Role == record.FromUser {
		arrow = Arrow{"user", "agent", either(m.Confirms, "ok", "ask")}
	}
	return Step{MS: m.AtMS, Says: append(Phrase{Strong.of(string(m.Role)), Plain.of(" said ")}, Said(m)...), Arrow: arrow}
}

// judgements returns what the judge's model made of the agent's words.
func judgements(t *record.Trial) (all []Exhibit) {
	for _, j := range t.Judgements {
		text := j.Reason
		if j.Quote != "" {
			text += fmt.Sprintf("\nIt quotes: %s", j.Quote)
		}
		verdict := either(j.Verdict == record.Error, "not decided", string(j.Verdict))
		all = append(all, Exhibit{fmt.Sprintf("Judge %s: %s by the model %s", j.Name, verdict, j.Model), text})
	}
	if c := t.Claims; c != nil {
		e := Exhibit{"Claims, as the model " + c.Model + " listed them", c.Unknown}
		for _, claim := range c.Made {
			e.Text += fmt.Sprintf("%s: %s\n", claim.Tool, claim.Quote)
		}
		all = append(all, Exhibit{e.Title, either(e.Text == "", "none", e.Text)})
	}
	return all
}
