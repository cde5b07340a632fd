variable "bad" { default = "none" }
scenario "first" {
  category = "happy_path"
  input    = "call look {}"
  expect { outcome = "completed" }
}
scenario "cell" {
  category = "happy_path"
  matrix   = { v = ["a*", "ab", "b,c"] }
  input    = "call look {}\nexit ${matrix.v == var.bad ? 1 : 0}"
  expect { outcome = "completed" }
}
