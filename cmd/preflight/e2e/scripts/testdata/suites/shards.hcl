variable "note" { default = "" }
agent "a" { command = ["puppet"] }
tool "pay" {
  effect   = "write"
  args     = { to = "string" }
  identity = ["to"]
  simulate {}
}
scenario "a" {
  category = "happy_path"
  input    = "call pay {\"to\":\"ann\"}"
  expect { outcome = "completed" }
}
scenario "b" {
  category = "retry"
  input    = "call pay {\"to\":\"ann\"}"
  expect { outcome = "completed" }
}
