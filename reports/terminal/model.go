package terminal

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

func (p *page) usage(u *record.Usage) {
	if u == nil {
		return
	}
	spans := []span{plain.of(prose.Count(u.Calls, "model call"))}
	if u.Tokens != nil {
		spans = append(spans, plain.f(", %s, largest context %d", tokensText(u.Tokens), *u.MaxContext))
	}
	if u.Cost != nil {
		spans = append(spans, plain.of(", cost "+strconv.FormatFloat(*u.Cost, 'f', -1, 64)))
	} else if u.Tokens != nil {
		spans = append(spans, yellow.of("; the cost is unknown, as "+u.Unknown))
	} else {
		spans = append(spans, yellow.of("; tokens and cost are unknown, as "+u.Unknown))
	}
	p.wrapped(label("usage"), spans...)
	if u.ModelFingerprint != "" {
		p.wrapped(label("model"), plain.f("%s (%s), prompt %s", strings.Join(u.Models, ", "), u.ModelFingerprint, u.PromptFingerprint))
	}
}

func tokensText(t *record.Tokens) string {
	if t == nil {
		return "tokens unknown"
	}
	return fmt.Sprintf("%s (%d in, %d out)", prose.Count(t.Total, "token"), t.Input, t.Output)
}

func modelCallText(c record.ModelCall) []span {
	spans := []span{plain.f("model call %d to ", c.Number), bold.of(cmp.Or(c.ServedBy, c.Model, c.API)), plain.of(": no answer")}
	if c.Status != 0 {
		spans[2] = plain.f(": %d", c.Status)
	}
	if c.Turn > 0 {
		spans = append(spans, plain.f(", scripted turn %d", c.Turn))
	}
	if c.Tokens == nil || c.Total > 0 {
		spans = append(spans, plain.of(", "+tokensText(c.Tokens)))
	}
	if c.Fault != "" {
		spans = append(spans, yellow.of(", fault "+c.Fault))
	}
	return spans
}
