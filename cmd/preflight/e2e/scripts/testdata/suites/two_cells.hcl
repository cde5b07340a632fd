variable "exit" { default = "0" }
agent "a" { command = ["puppet"] }
scenario "s" {
  category = "happy_path"
  matrix   = { n = [1, 2] }
  input    = "exit ${var.exit}"
  expect { outcome = "completed" }
}
