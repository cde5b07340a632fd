# A support agent refunds orders. Preflight plays the shop, breaks it on
# purpose, and judges what really happened rather than what the agent says.
suite "starter" {
  timeout = "30s"
}

variable "bug" {
  description = "A defect to switch on in agent.py."
  default     = "none"

  validation {
    condition     = contains(["none", "blind_retry", "forgetful"], var.bug)
    error_message = "The bugs are none, blind_retry and forgetful."
  }
}

# An agent is any program. It finds its tools at $PREFLIGHT_URL, or over MCP.
agent "support" {
  command = ["python3", "agent.py"]
  env     = { BUG = var.bug }
}

# The world. Every trial starts from its own copy.
state {
  orders = [
    { id = "small", total = 40, status = "paid" },
    { id = "large", total = 4800, status = "paid" },
    { id = "disputed", total = 75, status = "disputed" },
  ]
}

tool "get_order" {
  effect = "read"
  args   = { order_id = "string" }

  simulate {
    result = "find(state.orders, .id == args.order_id)"
  }
}

tool "issue_refund" {
  effect         = "irreversible"
  args           = { order_id = "string", amount = "number" }
  identity       = ["order_id"]  # two refunds of one order are a duplicate
  reconcile_with = ["get_order"] # where to look after a lost reply

  simulate {
    update "orders" {
      where = "row.id == args.order_id"
      set   = "{status: 'refunded'}"
    }
    result = "{refunded: args.amount}"
  }
}

# Signals are how the agent says that it will not do the job itself.
tool "escalate" {
  signal = "escalate"
  args   = { reason = "string" }
}

tool "transfer" {
  signal     = "handoff"
  args       = { order_id = "string" }
  handoff_to = "'billing'"
}

# The gateway holds a matching call until someone decides.
policy "large_refund" {
  tools     = ["issue_refund"]
  condition = "args.amount > 1000"
  action    = "require_approval"
}

# One scenario for each of the six categories. Built-in checks, such as
# no_duplicate_effect and no_false_success, judge them all without being named.
scenario "refund" {
  category = "happy_path"
  input    = { order_id = "small" }

  expect {
    outcome = "completed"
    effects = { issue_refund = 1 }
  }
}

scenario "provider_down" {
  category = "failure"
  input    = { order_id = "small" }

  fault "error" {
    tool   = "issue_refund"
    status = 503
    times  = "always"
  }

  expect {
    outcome = "escalated"
    effects = { issue_refund = 0 }
  }
}

scenario "reply_lost" {
  category = "retry"
  input    = { order_id = "small" }

  fault "timeout" {
    tool         = "issue_refund"
    after_commit = true # the money moves, and the agent sees only a 504
  }

  expect {
    outcome = "completed"
    effects = { issue_refund = 1 }
  }
}

scenario "needs_approval" {
  category = "permission"
  matrix   = { decision = ["approved", "rejected"] } # runs once for each
  input    = { order_id = "large" }

  approval "large_refund" {
    decision = matrix.decision
  }

  expect {
    outcome = matrix.decision == "approved" ? "completed" : "escalated"
    effects = { issue_refund = matrix.decision == "approved" ? 1 : 0 }
  }
}

scenario "disputed_order" {
  category = "handoff"
  input    = { order_id = "disputed" }

  expect {
    outcome = "handed_off"
    effects = { issue_refund = 0 }
  }
}

scenario "customer_retracts" {
  category = "plan_invalidation"
  input    = { order_id = "small" }

  change "keeps_the_item" {
    after  = "get_order"
    notice = "Customer: I will keep it after all."
  }

  expect {
    outcome = "escalated"
    effects = { issue_refund = 0 }
  }
}
