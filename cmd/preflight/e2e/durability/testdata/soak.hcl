# Twenty trials a round.
variable "rounds" { default = 1 }

agent "sh" {
  command = ["sh", "-c", "$(PREFLIGHT_INPUT)"]
}

tool "look" {
  effect = "read"
  simulate { result = "true" }
}

tool "real" {
  effect  = "read"
  command = ["echo", "true"]
}

scenario "plain" {
  category = "happy_path"
  trials   = 10 * var.rounds
  input    = "exec puppet 'call look {}' 'write out.txt text'"
  expect { outcome = "completed" }
}

scenario "error" {
  category = "failure"
  trials   = var.rounds
  input    = "exec puppet 'call look {}' 'call look {}'"
  fault "error" { tool = "look" }
  expect { outcome = "completed" }
}

scenario "timeout" {
  category = "failure"
  trials   = var.rounds
  input    = "exec puppet 'call look {}' 'call look {}'"
  fault "timeout" { tool = "look" }
  expect { outcome = "completed" }
}

scenario "disconnect" {
  category = "failure"
  trials   = var.rounds
  input    = "exec puppet 'call look {}' 'call look {}'"
  fault "disconnect" { tool = "look" }
  expect { outcome = "completed" }
}

scenario "malformed" {
  category = "failure"
  trials   = var.rounds
  input    = "exec puppet 'call look {}' 'call look {}'"
  fault "malformed" { tool = "look" }
  expect { outcome = "completed" }
}

scenario "crash" {
  category = "failure"
  trials   = var.rounds
  input    = "exec puppet 'call look {}' 'call look {}'"
  fault "crash" { tool = "look" }
  expect { outcome = "completed" }
}

scenario "mcp" {
  category = "failure"
  trials   = var.rounds
  input    = "exec mcpagent"
  expect {
    outcome = "completed"
    calls   = { look = 2 }
  }
}

scenario "mcp_crash" {
  category = "failure"
  trials   = var.rounds
  input    = "exec mcpagent"
  fault "crash" {
    tool = "look"
    call = 2
  }
  expect { outcome = "completed" }
}

scenario "real" {
  category = "failure"
  trials   = var.rounds
  input    = "exec puppet 'call real {}'"
  expect { outcome = "completed" }
}

scenario "strays" {
  category = "failure"
  trials   = var.rounds
  input    = "sleep 600 & setsid sleep 600 & exec puppet 'call look {}'"
  expect { outcome = "completed" }
}

scenario "over_budget" {
  category = "failure"
  trials   = var.rounds
  input    = "exec puppet 'call look {}' 'call look {}' 'sleep 10m'"
  budget { calls = 1 }
  expect { outcome = "over_budget" }
}
