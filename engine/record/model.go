package record

// Usage is what a trial used of its model. What is not known is nil, never zero.
type Usage struct {
	Calls int `json:"calls"`
	// Recalled counts the calls that another trial of an exploration paid for. They add no tokens and no cost.
	Recalled int `json:"recalled,omitempty"`
	// Tokens is absent unless the count of every call is known.
	*Tokens
	// MaxContext is the most input tokens of one call.
	MaxContext *int     `json:"max_context"`
	Cost       *float64 `json:"cost"`
	// Unknown says why the tokens, or only the cost, are not known.
	Unknown string `json:"unknown,omitempty"`

	Models []string `json:"models,omitempty"` // as the API named them, sorted
	// The fingerprints cover the distinct ones of the calls, in any order.
	ModelFingerprint  string `json:"model_fingerprint,omitempty"`
	PromptFingerprint string `json:"prompt_fingerprint,omitempty"`
}

// Tokens are counts as the API gave them. Input includes Cached and CacheWrite, and Output includes Reasoning.
type Tokens struct {
	Total      int `json:"tokens"`
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	Cached     int `json:"cached_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
	Reasoning  int `json:"reasoning_tokens"`
	// SideInput is the part of Input that compaction or an advisor read, and is no part of the context.
	SideInput int `json:"side_input_tokens,omitempty"`
}

// A ModelCall is one request to the model. It holds no header and no prompt.
type ModelCall struct {
	Number    int     `json:"number"` // from 1
	API       string  `json:"api"`    // chat_completions, responses, messages, or the path of another POST
	Streamed  bool    `json:"streamed,omitempty"`
	StartedMS float64 `json:"started_ms"`
	EndedMS   float64 `json:"ended_ms"`
	Status    int     `json:"status"` // 0 if the agent got no answer

	Model    string `json:"model,omitempty"`     // as the agent asked for it
	ServedBy string `json:"served_by,omitempty"` // as the API named it
	// ModelFingerprint covers the model's name and sampling settings, and PromptFingerprint the system prompt and tools.
	ModelFingerprint  string `json:"model_fingerprint,omitempty"`
	PromptFingerprint string `json:"prompt_fingerprint,omitempty"`

	*Tokens          // absent if unknown
	Cost    *float64 `json:"cost"`
	// Recalled says that another trial of an exploration paid for the answer.
	Recalled bool `json:"recalled,omitempty"`

	Fault       string `json:"fault,omitempty"`
	FaultNumber int    `json:"fault_number,omitempty"` // among the scenario's model faults, from 1
	Turn        int    `json:"turn,omitempty"`         // of the script, from 1
	// Asked holds the tool calls in the answer.
	Asked []AskedCall `json:"asked,omitempty"`
	// Answer is kept only while a trial is parked.
	Answer *ModelAnswer `json:"answer,omitempty"`
}

// An AskedCall is a tool call that a model asked for, whatever became of it.
type AskedCall struct {
	Tool string         `json:"tool"`
	Args map[string]any `json:"args,omitempty"` // absent if they were no JSON object
	// Answered says that the agent gave the model a result for it.
	Answered bool `json:"answered,omitempty"`
	// Listed says that the agent had the tool, if at all, from the gateway's list.
	Listed bool `json:"listed,omitempty"`
}

// A ModelAnswer is a real API's answer, kept to be given again.
type ModelAnswer struct {
	Request     string `json:"request"` // a digest
	ContentType string `json:"content_type"`
	Body        string `json:"body"`
}

// DropModelAnswers lets go of what only another execution of the trial would need.
func (t *Trial) DropModelAnswers() {
	for i := range t.ModelCalls {
		t.ModelCalls[i].Answer = nil
	}
	for i := range t.Parked {
		t.Parked[i].DropModelAnswers()
	}
}

// AsksForTurn reports whether the request is to an API in which a model answers and calls tools, unlike embeddings.
func (c ModelCall) AsksForTurn() bool {
	return c.API == "chat_completions" || c.API == "responses" || c.API == "messages"
}
