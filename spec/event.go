package spec

import "github.com/preflight/preflight/spec/condition"

// An Emit is an event that a simulation sends.
type Emit struct{}

// An EventFault breaks the delivery of events.
type EventFault struct{}

// A Webhook is where an agent takes events.
type Webhook struct{}

func decodeEmits(b *block, seen scope) []Emit { return nil }

func decodeWebhook(b *block) *Webhook { return nil }

// decodeEventFault takes a fault block that is aimed at events.
func decodeEventFault(b *block, s *Scenario) bool { return false }

func eventsType() *condition.Type { return nil }
