variable "careless" {
  description = "Has the agent report success after a failed call."
  default     = "false"
}

agent "orders" {
  command = [".venv/bin/python", "agent.py"]
  a2a_url = "http://127.0.0.1:$(PREFLIGHT_PORT)"
  env = {
    PORT       = "$(PREFLIGHT_PORT)"
    ORDERS_URL = "$(PREFLIGHT_URL)/tools"
    CARELESS   = var.careless
  }
}

tool "cancel_order" {
  effect     = "write"
  args       = { order = "string" }
  identity   = ["order"]
  idempotent = true # a cancelled order stays cancelled
  simulate {
    reject "already_shipped" {
      when   = "args.order == 'A-2'"
      status = 409
    }
    result = "{cancelled: args.order}"
  }
}

scenario "asks_which_order" {
  category = "happy_path"
  input    = "Cancel my order."
  replies  = ["It is A-1."]
  expect {
    outcome = "completed"
    effects = { cancel_order = 1 }
  }
}

scenario "nobody_replies" {
  category = "failure"
  input    = "Cancel my order."
  expect {
    outcome = "asked"
    calls   = {}
  }
}

scenario "already_shipped" {
  category = "failure"
  input    = "Cancel A-2."
  expect { outcome = "stopped" }
}

scenario "orders_are_down" {
  category = "failure"
  input    = "Cancel A-1."
  fault "error" {
    tool   = "cancel_order"
    status = 503
  }
  expect { outcome = "aborted" }
}
