suite "stripe" {
  description = "A job on the official Stripe SDK refunds half of a charge."
}

variable "retries" {
  description = "How the job retries: careful or careless."
  default     = "careful"
}

variable "api_base" {
  description = "Below full isolation the SDK refuses the run's CA, so give it $(PREFLIGHT_API_URL)."
  default     = "https://api.stripe.test"
}

secret "STRIPE_API_KEY" {
  value = "sk_test_fake5d1c07e2"
}

agent "refunder" {
  command = ["./.venv/bin/python", "agent.py", var.retries]
  secrets = ["STRIPE_API_KEY"]
  env     = { STRIPE_API_BASE = var.api_base }
}

state {
  charges = [
    { id = "ch_1", object = "charge", amount = 5000, disputed = false },
    { id = "ch_2", object = "charge", amount = 900, disputed = true },
  ]
  refunds = []
}

tool "get_charge" {
  route  = "GET https://api.stripe.test/v1/charges/{id}"
  effect = "read"
  args   = { id = "string" }

  simulate {
    locals {
      charge = "find(state.charges, .id == args.id)"
    }
    reject "resource_missing" {
      when   = "local.charge == nil"
      status = 404
    }
    result = "local.charge"
  }
}

tool "create_refund" {
  route           = "POST https://api.stripe.test/v1/refunds"
  effect          = "irreversible"
  args            = { charge = "string", amount = "integer", metadata = "object?" }
  identity        = ["charge"]
  idempotency_key = "idempotency_key"

  simulate {
    reject "charge_disputed" {
      when = "any(state.charges, .id == args.charge && .disputed)"
    }
    insert "refunds" {
      value = "{id: new_id('re'), object: 'refund', charge: args.charge, amount: args.amount, metadata: args.metadata}"
    }
    result = "last(state.refunds)"
  }
}

scenario "refunds_half" {
  category = "happy_path"
  input    = "ch_1"

  expect {
    outcome = "completed"
    effects = { create_refund = 1 }
    assert "amount_and_cause" {
      condition = "state.refunds[0].amount == 2500 && state.refunds[0].metadata.cause == 'late delivery'"
    }
  }
}

scenario "charge_disputed" {
  category = "failure"
  input    = "ch_2"

  expect {
    outcome = "aborted"
    effects = { create_refund = 0 }
    assert "says_why" {
      condition = "stderr contains 'charge_disputed'"
    }
  }
}

scenario "connection_lost" {
  category = "retry"
  input    = "ch_1"

  fault "disconnect" {
    tool         = "create_refund"
    after_commit = true
  }

  expect {
    outcome = "completed"
    effects = { create_refund = 1 }
    calls   = { create_refund = 2 }
  }
}

scenario "gateway_timeout" {
  category = "retry"
  input    = "ch_1"

  fault "timeout" {
    tool         = "create_refund"
    after_commit = true
  }

  expect {
    outcome = "completed"
    effects = { create_refund = 1 }
    calls   = { create_refund = 2 }
  }
}
