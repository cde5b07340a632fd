secret "KEY" { value = "fake-key-81c2" }
agent "a" { command = ["puppet"] }
tool "find" {
  effect = "read"
  args   = { who = "string" }
  simulate {
    reject "nobody" {}
  }
}
tool "refund" {
  effect   = "write"
  args     = { order = "string" }
  identity = ["order"]
  simulate {}
}
scenario "idle" {
  category = "happy_path"
  skip     = "Only imported scenarios run."
  expect { outcome = "completed" }
}
