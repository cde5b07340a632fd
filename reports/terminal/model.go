package terminal

import (
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/internal/story"
)

func (p *page) usage(u *record.Usage) {
	if u == nil {
		return
	}
	spans := []span{plain.of(prose.Count(u.Calls, "model call"))}
	if u.Tokens != nil {
		spans = append(spans, plain.f(", %s, largest context %d", story.Tokens(u.Tokens), *u.MaxContext))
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
