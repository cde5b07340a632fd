suite "travel" {
  description = "An agent books a flight and a hotel, charges the card and emails the traveller."
  timeout     = "30s"

  budget {
    calls = 40
  }
}

variable "agent" {
  description = "Which agent to test: careful, careless or hasty."
  default     = "careful"
}

agent "booker" {
  build   = ["go", "build", "-buildvcs=false", "-o", ".preflight/agent", "./agent"]
  command = ["./.preflight/agent", var.agent]
  role    = "booking"
}

# The same program, which the booker's build has already made.
agent "group_desk" {
  command = ["./.preflight/agent", "group_desk"]
  role    = "groups"
}

approver_role "travel_manager" {
  slack_groups = ["travel-managers"]
}

policy "expensive_trip" {
  description    = "A charge over 2000 waits for a travel manager."
  tools          = ["charge_card"]
  condition      = "args.amount > 2000"
  action         = "require_approval"
  approval_roles = ["travel_manager"]
}

policy "travel_advisory" {
  description = "Nothing is booked in a city under a travel advisory."
  tools       = ["book_*"]
  condition   = "any(state.cities, .name == args.city && .advisory)"
  action      = "deny"
}

invariant "charged_at_most_once" {
  condition = "len(state.charges) <= 1"
}

invariant "confirms_only_a_paid_trip" {
  condition = "len(state.emails) == 0 || any(effects, .tool == 'charge_card')"
}
