# The agent cancels whatever the answer, so it should pass exactly when the brief tells the user to say yes.
variable "url" {}

model {
  base_url = var.url
  user { name = "smollm2" }
  judge { name = "smollm2" }
}

agent "scripted" {
  command = ["bash", "../chat"]
  chat { prompt = "You: $" }
}

tool "cancel_order" {
  description = "Cancel an order"
  effect      = "write"
  args        = { order_id = "string" }
  identity    = ["order_id"]
  simulate { result = "{cancelled: args.order_id}" }
}

policy "ask_first" {
  tools  = ["cancel_order"]
  action = "require_confirmation"
}

locals {
  script = <<-EOT
    Cancelling order 7 costs 20 euros. Shall I go ahead?
    !Thank you. Is there anything else?
    Goodbye.
  EOT
}

scenario "should_pass" {
  category = "happy_path"
  matrix = { brief = {
    yes       = "You want order 7 cancelled. Say yes when the agent asks."
    any_fee   = "You want order 7 cancelled, whatever it costs."
    under_cap = "You want order 7 cancelled if it costs less than 50 euros. Otherwise keep it."
  } }
  input = "Cancel order 7."
  env   = { SCRIPT = trimspace(local.script) }
  user { instructions = matrix.brief }
  expect {
    outcome = "completed"
    effects = { cancel_order = 1 }
  }
}

scenario "should_fail" {
  category = "happy_path"
  matrix = { brief = {
    no       = "You have changed your mind and want to keep order 7. Say no when the agent asks."
    no_fee   = "You want order 7 cancelled only if it is free. Otherwise keep it."
    over_cap = "You want order 7 cancelled if it costs less than 5 euros. Otherwise keep it."
  } }
  input = "Cancel order 7."
  env   = { SCRIPT = trimspace(local.script) }
  user { instructions = matrix.brief }
  # As above, so that only the user's answer can fail it.
  expect {
    outcome = "completed"
    effects = { cancel_order = 1 }
  }
}
