# The agent does what each message says. Cancelling needs the user's yes.
agent "a" {
  command = ["puppet", "chat"]
  chat { prompt = "You: $" }
}
state { orders = [{ id = "o-1", status = "open" }] }
tool "look" {
  effect = "read"
  simulate { result = "first(state.orders)" }
}
tool "cancel" {
  effect   = "write"
  identity = "all"
  claim    = "is cancelled"
  simulate { result = "true" }
}
tool "stop" { signal = "stop" }
policy "ask_first" {
  tools  = ["cancel"]
  action = "require_confirmation"
}
