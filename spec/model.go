package spec

import "github.com/preflight/preflight/spec/condition"

// A Model is the suite's model block.
type Model struct{}

// ModelUse is what a scenario says about the model.
type ModelUse struct{}

func decodeModel(top *block) {}

func decodeModelUse(b *block, s *Scenario) {}

func decodeModelBudget(b *block, budget *Budget) {}

// decodeModelFault takes a fault block that is aimed at the model.
func decodeModelFault(b *block, s *Scenario) bool { return false }

func usageType() *condition.Type { return nil }
