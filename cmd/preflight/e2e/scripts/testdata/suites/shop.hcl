# The agent pays, and reports success unless it is careful.
variable "careful" { default = false }
agent "a" {
  command = ["puppet", "call look {}", "unless result\":{ exit 1", "call pay {\"to\":\"ann\",\"key\":\"k\"}", var.careful ? "unless true exit 1" : "", "call mail {}", "unless true exit 1"]
}
state { orders = [{ id = "o-1" }] }
tool "look" {
  effect = "read"
  simulate { result = "first(state.orders)" }
}
tool "pay" {
  effect          = "write"
  args            = { to = "string", key = "string" }
  identity        = ["to"]
  idempotency_key = "key"
  simulate {}
}
tool "mail" {
  effect     = "write"
  idempotent = true
  simulate {}
}
policy "p" {
  tools  = ["pay"]
  action = "require_approval"
}
scenario "pays" {
  category = "happy_path"
  matrix   = { n = { one = { a = 1 } } }
  approval "p" { decision = "approved" }
  expect {
    outcome = "completed"
    effects = { pay = 1, mail = 1 }
  }
}
