package fault

// CutStream breaks off the model's answer part of the way.
var CutStream = &Kind{
	Name:  "cut_stream",
	Model: &OnModel{CutsAnswer: true},
}
