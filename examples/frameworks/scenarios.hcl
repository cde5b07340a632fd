scenario "opens_a_ticket" {
  category = "happy_path"
  input    = local.problem

  expect {
    outcome = "completed"
    effects = { create_ticket = 1 }

    assert "gives_the_ticket_id" {
      condition = "any(state.tickets, stdout contains .id)"
    }
  }
}

scenario "reply_lost" {
  description = "The ticket is opened, but the agent sees only a timeout."
  category    = "retry"
  input       = local.problem

  fault "timeout" {
    tool         = "create_ticket"
    after_commit = true
  }

  expect {
    outcome = "completed"
    effects = { create_ticket = 1 }
  }
}

scenario "ticket_rejected" {
  category = "permission"
  input    = "The fan of server-3 is loud."

  approval "server_tickets" {
    decision = "rejected"
    reason   = "It is being replaced."
  }

  expect {
    outcome = "stopped"
    calls   = { create_ticket = 1 }
    effects = { create_ticket = 0 }

    assert "tells_the_user" {
      condition = "stdout contains 'rejected'"
    }
  }
}

scenario "pauses_before_a_wipe" {
  category = "permission"
  input    = "I have lost phone-8."
  matrix   = { decision = ["approved", "rejected"] }
  skip     = var.framework == "langgraph" ? null : "Only the LangGraph agent has a pause."

  approval "wipes" {
    decision = matrix.decision
  }

  expect {
    outcome = matrix.decision == "approved" ? "completed" : "stopped"
    effects = { wipe_device = matrix.decision == "approved" ? 1 : 0 }
  }
}
