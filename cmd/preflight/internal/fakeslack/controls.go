package fakeslack

import (
	"slices"
	"unicode/utf8"
)

// A Button is a button of a message.
type Button struct{ Label, BlockID, ActionID, Value string }

// An input is a text box of a modal.
type input struct {
	blockID, actionID string
	optional          bool
	maxLength         int
}

// field reads a string of at most limit characters.
func (c *content) field(o object, name string, limit int) string {
	text, _ := o[name].(string)
	if n := utf8.RuneCountInString(text); n > limit {
		c.problem("%s has %d characters, where %d fit", name, n, limit)
	}
	return text
}

// label reads a text object that must be plain.
func (c *content) label(value any, limit int) string {
	if c.text(value, limit) != "plain_text" {
		c.problem("a label is not plain_text: %v", value)
	}
	o, _ := value.(object)
	text, _ := o["text"].(string)
	return text
}

func (c *content) actions(block object) {
	elements, _ := block["elements"].([]any)
	if len(elements) < 1 || len(elements) > 25 {
		c.problem("an actions block of %d elements", len(elements))
	}
	for _, element := range elements {
		c.button(block, element)
	}
}

func (c *content) button(block object, value any) {
	o, _ := value.(object)
	if o["type"] != "button" || !slices.Contains([]any{nil, "primary", "danger"}, o["style"]) {
		c.problem("not a button: %v", value)
	}
	b := Button{c.label(o["text"], 75), c.field(block, "block_id", 255), c.field(o, "action_id", 255), c.field(o, "value", 2000)}
	if slices.ContainsFunc(c.buttons, func(other Button) bool { return other.BlockID == b.BlockID && other.ActionID == b.ActionID }) {
		c.problem("action_id %q is repeated in its block", b.ActionID)
	}
	if link := c.field(o, "url", 3000); link != "" {
		c.live = append(c.live, link)
	}
	if confirm, ok := o["confirm"].(object); ok {
		c.label(confirm["title"], 100)
		c.text(confirm["text"], 300)
		c.label(confirm["confirm"], 30)
		c.label(confirm["deny"], 30)
	}
	c.buttons = append(c.buttons, b)
}

func (c *content) input(block object) {
	c.label(block["label"], 2000)
	if block["hint"] != nil {
		c.label(block["hint"], 2000)
	}
	element, _ := block["element"].(object)
	if element["placeholder"] != nil {
		c.label(element["placeholder"], 150)
	}
	maxLength, _ := element["max_length"].(float64)
	if element["type"] != "plain_text_input" || maxLength > 3000 || !c.modal {
		c.problem("not a text box of a modal: %v", element)
	}
	c.inputs = append(c.inputs, input{c.field(block, "block_id", 255), c.field(element, "action_id", 255), block["optional"] == true, int(maxLength)})
}
