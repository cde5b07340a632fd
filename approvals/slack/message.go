package slack

import (
	"crypto/rand"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/preflight/preflight/approvals/internal/display"
)

// Slack refuses a message at an undocumented size, some 11,000 characters or more.
// These limits, in bytes of JSON, keep every message below that.
const (
	maxArgsBytes    = 6000
	maxPreviewBytes = 2000 // arguments that go in a file
	maxNoteBytes    = 600  // each of the description, the values, the user's words and the recent calls
	maxLabelBytes   = 140
)

// markup matches the start of what Slack reads as a mention or a link.
var markup = regexp.MustCompile(`<([!@#]|[a-zA-Z][\w+.-]*:)`)

// fits reports whether a message can show the arguments whole.
func fits(args map[string]any) bool { return size(escapeMarkup(display.Args(args))) <= maxArgsBytes }

// message renders the request with the given status. The agent's text appears only in
// preformatted rich text, where Slack interprets nothing.
func (p *posting) message(s status) []slackgo.MsgOption {
	t := p.ticket
	title, where, body := s.title+": "+label(t.Tool), " in "+label(t.Scenario), p.callBlocks
	if t.Review != nil {
		title, where, body = s.title+": "+label(t.Suite), ", verdict "+label(t.Review.Verdict), p.reviewBlocks
	}
	blocks := append([]slackgo.Block{slackgo.NewHeaderBlock(plain(clip(title, maxLabelBytes)))}, body()...)
	blocks = append(blocks, slackgo.NewSectionBlock(slackgo.NewTextBlockObject(slackgo.MarkdownType, s.detail, false, true), nil, nil))
	if s.votable && p.approver.mode != "reactions" {
		blocks = append(blocks, p.actions())
	}
	if p.saved().Host {
		blocks = append(blocks, slackgo.NewSectionBlock(plain(threadNote), nil, nil))
	}
	blocks = append(blocks, slackgo.NewContextBlock("", plain("Preflight · suite "+label(t.Suite)+" · run "+label(p.approver.config.RunID))))
	return content(title+where+". "+s.detail, blocks)
}

// content makes a message in which Slack finds no links or markup of its own accord.
func content(notification string, blocks []slackgo.Block) []slackgo.MsgOption {
	return []slackgo.MsgOption{
		slackgo.MsgOptionText(notification, false),
		slackgo.MsgOptionBlocks(blocks...),
		slackgo.MsgOptionParse(false),
		slackgo.MsgOptionDisableMarkdown(),
		slackgo.MsgOptionDisableLinkUnfurl(),
		slackgo.MsgOptionDisableMediaUnfurl(),
	}
}

func (p *posting) callBlocks() (blocks []slackgo.Block) {
	t := p.ticket
	if description := display.Prose(t.Policy.Description); description != "" {
		blocks = append(blocks, slackgo.NewSectionBlock(plain(clip(escape(description), maxNoteBytes)), nil, nil))
	}
	return append(blocks,
		slackgo.NewSectionBlock(nil, []*slackgo.TextBlockObject{
			plain("Tool: " + label(t.Tool) + " (" + display.Reach(t.Real) + ")"),
			plain("Agent: " + label(t.Agent)),
			plain("Policy: " + label(t.Policy.Name)),
			plain("Scenario: " + label(t.Scenario)),
		}, nil),
		p.marked(p.details()),
	)
}

// marked makes the block whose id lets find recognise the message. Slack wants a new block id with each update.
func (p *posting) marked(elements []slackgo.RichTextElement) slackgo.Block {
	return slackgo.NewRichTextBlock(p.mark+"-"+rand.Text()[:8], elements...)
}

// arguments renders the arguments whole, or else the start of each and the name of the file that has them.
func (p *posting) arguments() []slackgo.RichTextElement {
	lines := display.Args(p.ticket.Args)
	if !p.needsFile {
		return quote("Arguments", escapeMarkup(lines))
	}
	for i, line := range lines {
		lines[i] = clip(escapeMarkup([]string{line}), max(maxPreviewBytes/len(lines), maxLabelBytes))
	}
	heading := "Arguments, cut short: they are too long for a message. Read them whole in the file " + p.fileName() + " in the thread."
	return quote(heading, clip(strings.Join(lines, "\n"), maxPreviewBytes))
}

func (p *posting) details() []slackgo.RichTextElement {
	t := p.ticket
	elements := p.arguments()
	if len(t.Values) > 0 {
		elements = append(elements, quote("Why the policy matched", clip(escapeMarkup(display.Values(t.Values)), maxNoteBytes))...)
	}
	heading := "Calls before this one"
	if t.UserSaid != "" {
		heading = "Words and calls before this one"
		elements = append(elements, quote("The user last said", clip(escapeMarkup([]string{display.Line(t.UserSaid)}), maxNoteBytes))...)
	}
	if len(t.Recent) > 0 {
		var lines []string
		recent := t.Recent[max(0, len(t.Recent)-5):]
		for _, call := range recent {
			lines = append(lines, clip(escapeMarkup([]string{display.Line(call)}), maxNoteBytes/len(recent)))
		}
		elements = append(elements, quote(heading, strings.Join(lines, "\n"))...)
	}
	return elements
}

func quote(heading, text string) []slackgo.RichTextElement {
	box := &slackgo.RichTextPreformatted{Type: slackgo.RTEPreformatted}
	// The limit of one element is not documented; that of other text is 3,000.
	for part := range slices.Chunk([]rune(text), 3000) {
		box.Elements = append(box.Elements, slackgo.NewRichTextSectionTextElement(string(part), nil))
	}
	bold := slackgo.NewRichTextSectionTextElement(heading, &slackgo.RichTextSectionTextStyle{Bold: true})
	return []slackgo.RichTextElement{slackgo.NewRichTextSection(bold), box}
}

// escapeMarkup joins lines of JSON, and escapes what would be markup wherever the message is quoted or forwarded.
func escapeMarkup(lines []string) string {
	return markup.ReplaceAllString(strings.Join(lines, "\n"), `\u003c$1`)
}

func plain(text string) *slackgo.TextBlockObject {
	return slackgo.NewTextBlockObject(slackgo.PlainTextType, text, false, false)
}

func escape(text string) string { return slackutilsx.EscapeMessage(text) }

// label makes a name safe and short enough for any text but rich text.
func label(name string) string { return clip(escape(display.Line(name)), maxLabelBytes) }

var cutEntity = regexp.MustCompile(`&[a-z]{0,3}$`)

// clip shortens text to about room bytes of JSON.
func clip(text string, room int) string {
	if size(text) <= room {
		return text
	}
	used := 0
	for i, r := range text {
		used += size(string(r))
		if used > room {
			return cutEntity.ReplaceAllString(text[:i], "") + "…"
		}
	}
	return text
}

// size is the length of text as it is sent.
func size(text string) int {
	quoted, _ := json.Marshal(text)
	return len(quoted) - len(`""`)
}
