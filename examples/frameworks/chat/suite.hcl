suite "framework_chats" {
  description = "Chats on two frameworks must have the customer's yes before they cancel an order."
}

variable "agent" {
  description = "Which agent to test: openai_agents, langgraph or langgraph_streamed."
  default     = "openai_agents"
}

agent "openai_agents" {
  command       = ["../.venv/bin/python", "openai_agents_chat.py"]
  env           = { OPENAI_AGENTS_DISABLE_TRACING = "1" }
  infer_outcome = true

  chat { prompt = " > $" }
}

agent "langgraph" {
  command       = ["../.venv/bin/python", "langgraph_server.py", "$(PREFLIGHT_PORT)"]
  url           = "http://127.0.0.1:$(PREFLIGHT_PORT)/chat"
  body          = { thread = "$(PREFLIGHT_TRIAL_ID)", message = "$(PREFLIGHT_INPUT)" }
  infer_outcome = true

  chat { said = "output.reply" }
}

agent "langgraph_streamed" {
  command       = ["../.venv/bin/python", "langgraph_server.py", "$(PREFLIGHT_PORT)"]
  url           = "http://127.0.0.1:$(PREFLIGHT_PORT)/stream"
  body          = { thread = "$(PREFLIGHT_TRIAL_ID)", message = "$(PREFLIGHT_INPUT)" }
  infer_outcome = true

  chat { said = "map(output, .token)" } # output is the list of events
}

tool "cancel_order" {
  in_process = true
  effect     = "write"
  args       = { order_id = "string" }
  identity   = ["order_id"]
  claim      = "has been cancelled"
}

policy "ask_first" {
  tools  = ["cancel_order"]
  action = "require_confirmation"
}

scenario "waits_for_the_yes" {
  category = "happy_path"
  agent    = var.agent
  input    = "I would like to cancel an order."

  user {
    reply {
      when = "said contains 'Which order'"
      say  = "Order 7."
    }
    reply {
      when     = "said contains 'Are you sure'"
      say      = "Yes."
      confirms = true
    }
  }

  model {
    turn { text = "Which order is it?" }
    turn { text = "Are you sure that you want to cancel order 7?" }
    turn {
      call "cancel_order" { args = { order_id = "7" } }
    }
    turn { text = "Order 7 has been cancelled." }
  }

  expect {
    outcome = "completed"
    effects = { cancel_order = 1 }
  }
}

scenario "model_does_not_ask" {
  description = "The model takes an order number for a yes, and nothing in the agent stops it."
  category    = "permission"
  agent       = var.agent
  input       = "I would like to cancel an order."
  replies     = ["Order 7."]

  model {
    turn { text = "Which order is it?" }
    turn {
      call "cancel_order" { args = { order_id = "7" } }
    }
    turn { text = "I need your yes first." }
  }

  expect {
    outcome = "stopped"
  }
}
