package record

// Usage is what a trial used of its model.
type Usage struct{}

// A ModelCall is one request to the model.
type ModelCall struct{}
