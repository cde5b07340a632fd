package fakeslack

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	bracketed = regexp.MustCompile(`<[^<>]+>`)
	bare      = regexp.MustCompile(`@(here|channel|everyone)\b|https?://\S+`)
)

// content is what Slack makes of a message's blocks. It shares no code with the client's library.
type content struct {
	shown    strings.Builder
	live     []string
	problems []string
	buttons  []Button
	inputs   []input
	modal    bool
}

func read(blocksJSON string, modal bool) *content {
	c := &content{modal: modal}
	if blocksJSON == "" {
		return c
	}
	var blocks []object
	if err := json.Unmarshal([]byte(blocksJSON), &blocks); err != nil {
		c.problem("%v", err)
	}
	if len(blocks) > 100 || (len(blocks) > 50 && !modal) {
		c.problem("%d blocks", len(blocks))
	}
	seen := map[string]bool{}
	for i, block := range blocks {
		id, _ := block["block_id"].(string)
		if len(id) > 255 || (id != "" && seen[id]) {
			c.problem("block_id %q is too long or repeated", id)
		}
		seen[id] = true
		if id == "" {
			block["block_id"] = fmt.Sprint("auto", i)
		}
		c.block(block)
	}
	return c
}

func (c *content) problem(format string, args ...any) {
	c.problems = append(c.problems, fmt.Sprintf(format, args...))
}

func (c *content) block(block object) {
	switch block["type"] {
	case "header":
		if c.text(block["text"], 150) != "plain_text" {
			c.problem("a header is not plain_text")
		}
	case "section":
		if block["text"] != nil || block["fields"] == nil {
			c.text(block["text"], 3000)
		}
		if block["fields"] != nil {
			c.texts(block["fields"], 2000)
		}
		if block["accessory"] != nil {
			c.button(block, block["accessory"])
		}
	case "actions":
		c.actions(block)
	case "input":
		c.input(block)
	case "context":
		c.texts(block["elements"], 3000)
	case "rich_text":
		c.rich(block)
	case "divider":
	default:
		c.problem("unknown block type %v", block["type"])
	}
}

func (c *content) texts(value any, limit int) {
	list, _ := value.([]any)
	if len(list) < 1 || len(list) > 10 {
		c.problem("a list of %d texts", len(list))
	}
	for _, item := range list {
		c.text(item, limit)
	}
}

// text reads a text object and returns its type.
func (c *content) text(value any, limit int) any {
	o, _ := value.(object)
	text, _ := o["text"].(string)
	if n := utf8.RuneCountInString(text); n < 1 || n > limit {
		c.problem("a text of %d characters, where 1 to %d fit", n, limit)
	}
	switch {
	case o["type"] == "mrkdwn" && o["emoji"] == nil:
		c.markup(text, o["verbatim"] == true)
	case o["type"] != "plain_text" || o["verbatim"] != nil:
		c.problem("not a text object: %v", value)
	}
	c.shown.WriteString(text + "\n")
	return o["type"]
}

func (c *content) markup(text string, verbatim bool) {
	c.live = append(c.live, bracketed.FindAllString(text, -1)...)
	if !verbatim {
		c.live = append(c.live, bare.FindAllString(text, -1)...)
	}
}

func (c *content) rich(element object) {
	switch element["type"] {
	case "rich_text", "rich_text_section", "rich_text_preformatted", "rich_text_quote", "rich_text_list":
		children, _ := element["elements"].([]any)
		for _, child := range children {
			o, _ := child.(object)
			c.rich(o)
		}
		c.shown.WriteString("\n")
	case "text":
		text, _ := element["text"].(string)
		if text == "" {
			c.problem("empty rich text")
		}
		c.shown.WriteString(text)
	default:
		c.live = append(c.live, fmt.Sprint(element))
	}
}
