package record

// An Event is one that a simulation emitted.
type Event struct {
	Number    int     `json:"number"` // from 1, in order of emission
	ID        string  `json:"id"`
	Type      string  `json:"type"`
	Data      any     `json:"data"`
	Call      int     `json:"call"` // the call that emitted it
	Tool      string  `json:"tool"`
	EmittedMS float64 `json:"emitted_ms"`
	Fault     string  `json:"fault,omitempty"`
	// FaultNumber, from 1, is the fault's position among its scenario's event faults.
	FaultNumber int        `json:"fault_number,omitempty"`
	Deliveries  []Delivery `json:"deliveries,omitempty"`
}

// A Delivery is one handing of an event to the agent.
type Delivery struct {
	// Order, from 1, is its place among all the trial's deliveries.
	Order int     `json:"order"`
	Via   string  `json:"via"` // webhook or poll
	AtMS  float64 `json:"at_ms"`
	// Status is the agent's answer to a webhook, or 0 if it gave none. It is 200 for a poll.
	Status int `json:"status"`
	// Duplicate says that this is the copy that a fault made.
	Duplicate bool `json:"duplicate,omitempty"`
}

// Accepted reports whether the agent took the event.
func (d Delivery) Accepted() bool { return d.Status/100 == 2 }
