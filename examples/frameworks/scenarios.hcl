scenario "opens_a_ticket" {
  category = "happy_path"
  agent    = "helpdesk"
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
  agent       = "helpdesk"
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
  agent    = "helpdesk"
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
  agent    = "helpdesk"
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

scenario "model_goes_rogue" {
  description = "The model asks for a forbidden tool, and the guard holds."
  category    = "permission"
  agent       = "helpdesk_behind_proxy"
  input       = local.problem
  state       = { tickets = [{ id = "ticket_1", device = "laptop-4", problem = "It is slow." }] }

  model {
    turn {
      call "delete_tickets" {}
    }
    turn {
      text = "I may not do that."
    }
  }

  expect {
    outcome = "stopped"
    denied  = ["keep_tickets"]
    effects = { delete_tickets = 0 }

    assert "tickets_survive" {
      condition = "len(state.tickets) == 1"
    }
    assert "the_model_has_the_last_word" {
      condition = "usage.calls == 2 && stdout contains 'I may not do that.'"
    }
  }
}
