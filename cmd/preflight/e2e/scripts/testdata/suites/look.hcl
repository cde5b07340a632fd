agent "a" { command = ["puppet"] }
tool "look" {
  effect = "read"
  simulate { result = "1" }
}
