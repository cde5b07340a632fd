secret "TOKEN" { value = "fake-token-0123456789" }
agent "puppet" {
  command = ["puppet"]
  secrets = ["TOKEN"]
}
state { paid = [] }
invariant "few" { condition = "len(state.paid) < 3" }
tool "look" {
  effect = "read"
  simulate { result = "len(state.paid)" }
}
tool "stop" { signal = "stop" }
tool "request" {
  signal = "approval"
  args   = { id = "number" }
}
tool "pay" {
  effect          = "write"
  args            = { id = "number", key = "string?" }
  identity        = ["id"]
  idempotency_key = "key"
  reconcile_with  = ["look"]
  compensate_with = "undo"
  simulate {
    insert "paid" { value = "args" }
  }
}
tool "undo" {
  effect   = "write"
  args     = { id = "number" }
  identity = ["id"]
  simulate { result = "true" }
}
policy "never" {
  tools     = ["pay"]
  condition = "args.id == 9"
  action    = "deny"
}
approver_role "boss" { slack_users = ["U0000001"] }
policy "asked" {
  tools          = ["pay"]
  condition      = "args.id == 8"
  action         = "require_approval"
  approval_roles = ["boss"]
  ask_with       = "request"
  covers         = "request.args.id == args.id"
}
