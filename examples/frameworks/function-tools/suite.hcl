suite "function_tools" {
  description = "An OpenAI Agents SDK agent whose tools are its own functions."
}

agent "helpdesk" {
  command       = ["../.venv/bin/python", "agent.py"]
  env           = { OPENAI_AGENTS_DISABLE_TRACING = "1" }
  infer_outcome = true
}

tool "refund" {
  in_process = true
  effect     = "irreversible"
  args       = { order = "string", amount = "integer" }
  identity   = ["order"]
}

tool "wipe" {
  in_process = true
  effect     = "irreversible"
  args       = { device = "string" }
  identity   = ["device"]
}

slack {
  channel = "C0APPROVALS"
}

approver_role "finance" {
  slack_users = ["U0123456789"]
}

policy "large_refund" {
  tools          = ["refund"]
  condition      = "args.amount > 1000"
  action         = "require_approval"
  approval_roles = ["finance"]
}

policy "no_wipes" {
  tools  = ["wipe"]
  action = "deny"
}

scenario "approved_and_denied" {
  description = "Of two calls in one answer, the wipe never runs and the refund waits for approval."
  category    = "permission"
  input       = "Refund o-1, the laptop that I sent back."

  model {
    turn {
      call "wipe" { args = { device = "laptop-4" } }
      call "refund" { args = { order = "o-1", amount = 4800 } }
    }
    turn { text = "I have refunded it, but may not wipe it." }
  }

  approval "large_refund" {
    decision = "approved"
  }

  expect {
    outcome   = ["completed", "stopped"]
    denied    = ["no_wipes"]
    approvals = { large_refund = "approved" }
    effects   = { refund = 1, wipe = 0 }

    assert "only_the_refund_ran" {
      condition = "not (stdout contains 'WIPED') && map(effects, .result) == ['refunded o-1']"
    }
  }
}

scenario "reply_lost" {
  description = "The refund is made, but the model hears of a timeout and asks again."
  category    = "retry"
  input       = "Refund o-2."

  fault "timeout" {
    tool         = "refund"
    after_commit = true
  }

  model {
    turn {
      call "refund" { args = { order = "o-2", amount = 30 } }
    }
    turn {
      call "refund" { args = { order = "o-2", amount = 30 } }
    }
    turn { text = "I have refunded it." }
  }

  expect {
    outcome = "completed"
  }
}
