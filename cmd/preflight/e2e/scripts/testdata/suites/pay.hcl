suite "shop" {}
agent "a" { command = ["puppet"] }
tool "pay" {
  effect   = "write"
  args     = { to = "string" }
  identity = ["to"]
  simulate {}
}
