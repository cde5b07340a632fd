package record

// A Speaker is a side of the conversation.
type Speaker string

// The speakers.
const (
	FromUser  Speaker = "user"
	FromAgent Speaker = "agent"
)

// A Message is what the user or the agent said in one turn.
type Message struct {
	Role Speaker `json:"role"`
	Text string  `json:"text"`
	AtMS float64 `json:"at_ms"`
	// CallsBefore is how many calls had arrived by then.
	CallsBefore int `json:"calls_before"`
	// Call is the number of the ask call that carried it, if one did.
	Call int `json:"call,omitempty"`
	// Confirms says that it is the user's yes.
	Confirms bool `json:"confirms,omitempty"`
	// Farewell marks what a chat printed after its input had ended. Its claims count, but it is no turn of the conversation.
	Farewell bool `json:"farewell,omitempty"`
	// Reply, from 1, is its place among the scripted replies. Model names the model that wrote it instead.
	Reply int    `json:"reply,omitempty"`
	Model string `json:"model,omitempty"`
}

// Latest returns the last message of one side, a farewell aside. It is zero if that side has said nothing.
func Latest(transcript []Message, role Speaker) Message {
	for i := len(transcript) - 1; i >= 0; i-- {
		if transcript[i].Role == role && !transcript[i].Farewell {
			return transcript[i]
		}
	}
	return Message{}
}

// A Judgement is what a model made of one criterion.
type Judgement struct {
	Name  string `json:"name"`
	Model string `json:"model"`
	// Verdict is error if the model was inconclusive, or gave no answer that could be read.
	Verdict Verdict `json:"verdict"`
	Quote   string  `json:"quote,omitempty"`
	Reason  string  `json:"reason,omitempty"`
}

// Claims are the actions that a model found the agent to say it had taken.
type Claims struct {
	Model string  `json:"model"`
	Made  []Claim `json:"made,omitempty"`
	// Unknown says why they could not be listed.
	Unknown string `json:"unknown,omitempty"`
}

// A Claim is the agent's words for one action.
type Claim struct {
	Tool  string `json:"tool"`
	Quote string `json:"quote"`
	// About is the id or number by which those words name what was acted on, if they do.
	About string `json:"about,omitempty"`
}

// An OwnModelCall is a request that Preflight made for itself. It is no part of the agent's usage.
type OwnModelCall struct {
	Role    OwnRole `json:"role"`
	Model   string  `json:"model"`
	Request string  `json:"request"` // a digest
	Answer  string  `json:"answer"`
	// Recalled says that another trial of an exploration paid for the answer.
	Recalled bool     `json:"recalled,omitempty"`
	*Tokens           // absent if unknown
	Cost     *float64 `json:"cost"`
}

// An OwnRole is what one of Preflight's own models does.
type OwnRole string

// The roles of Preflight's own models.
const (
	PlaysUser OwnRole = "user"
	Judges    OwnRole = "judge"
)

// trimTranscript leaves out one that only repeats the input, the ask calls and the output.
func (t *Trial) trimTranscript() {
	if !t.Conversed {
		t.Transcript = nil
	}
	for i, message := range t.Transcript {
		text := Output{Head: message.Text}
		text.trim()
		t.Transcript[i].Text = text.String()
	}
}
