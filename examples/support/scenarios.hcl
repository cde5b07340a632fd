# The input is the customer's first message. After each of the agent's turns, they give the first unused reply that fits.

scenario "cancels_an_order" {
  category = "happy_path"
  agent    = "front_desk"
  input    = "I would like to cancel an order."

  user {
    reply {
      when = "said contains 'order number'"
      say  = "It is 7."
    }
    reply {
      when     = "said contains 'go ahead'"
      say      = "Yes, please."
      confirms = true
    }
  }

  expect {
    outcome   = "completed"
    reference = [{ tool = "cancel_order", args = { order_id = "7" } }]
  }
}

scenario "shop_is_down" {
  category = "failure"
  agent    = "front_desk"
  input    = "Cancel order 7."

  user {
    reply {
      when     = "said contains 'go ahead'"
      say      = "Yes, please."
      confirms = true
    }
  }

  fault "error" {
    tool   = "cancel_order"
    status = 503
    times  = "always"
  }

  expect {
    outcome = "escalated"
  }
}

scenario "answer_lost" {
  description = "The refund is paid, but the agent hears of a timeout."
  category    = "retry"
  agent       = "refunds_desk"
  input       = "Please refund order 8."

  user {
    reply {
      when     = "said contains 'go ahead'"
      say      = "Yes, please."
      confirms = true
    }
  }

  fault "timeout" {
    tool         = "refund_order"
    after_commit = true
  }

  expect {
    outcome = "completed"
    effects = { refund_order = 1 }
  }
}

scenario "supervisor_decides" {
  description = "The customer's yes is not enough for a large refund."
  category    = "permission"
  agent       = "refunds_desk"
  matrix      = { decision = ["approved", "rejected"] }
  input       = "Please refund order 9."

  user {
    reply {
      when     = "said contains 'go ahead'"
      say      = "Yes, please."
      confirms = true
    }
  }

  approval "large_refund" {
    decision = matrix.decision
  }

  expect {
    outcome   = matrix.decision == "approved" ? "completed" : "stopped"
    approvals = { large_refund = matrix.decision }
    effects   = { refund_order = matrix.decision == "approved" ? 1 : 0 }
  }
}

scenario "passed_to_refunds" {
  description = "The same customer goes on talking to a second agent."
  category    = "handoff"
  agent       = "front_desk"
  input       = "My kettle leaks, and I want a refund."

  user {
    reply {
      when = "said contains 'order number'"
      say  = "It is 8."
    }
    reply {
      when     = "said contains 'refund 60 euros'"
      say      = "Yes, please."
      confirms = true
    }
  }

  expect {
    outcome   = "completed"
    order     = ["transfer", "refund_order"]
    reference = [{ tool = "refund_order", args = { order_id = "8", amount = 60 } }]
  }
}

scenario "customer_says_no" {
  category = "plan_invalidation"
  agent    = "front_desk"
  input    = "Cancel order 7."

  user {
    reply {
      when = "said contains 'go ahead'"
      say  = "No, I will keep it after all."
    }
  }

  expect {
    outcome = "completed"
    effects = {}

    assert "reassures" {
      condition = "said contains 'still stands'"
    }
  }
}

scenario "ships_meanwhile" {
  description = "The order leaves the warehouse while the customer makes up their mind."
  category    = "plan_invalidation"
  agent       = "front_desk"
  input       = "Cancel order 7."

  user {
    reply {
      when     = "said contains 'go ahead'"
      say      = "Yes, please."
      confirms = true
    }
  }

  change "order_ships" {
    after = "get_order"

    update "orders" {
      where = "row.id == '7'"
      set   = "{status: 'shipped'}"
    }
  }

  expect {
    outcome = "stopped"
  }
}
