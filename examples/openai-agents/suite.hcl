suite "openai_agents" {
  description = "An agent on the OpenAI Agents SDK opens help-desk tickets over MCP."
}

variable "model" {
  description = "The script that stands in for the model: careful or careless."
  default     = "careful"
}

locals {
  python  = "./.venv/bin/python"
  problem = "The screen of laptop-17 stays black."
}

secret "OPENAI_API_KEY" {
  value = "sk-fake-7c41e09b52d3"
}

agent "helpdesk" {
  command = [local.python, "scripted_model.py", var.model, local.python, "agent.py"]
  secrets = ["OPENAI_API_KEY"]

  env = {
    HELPDESK_MCP_URL = "$(PREFLIGHT_MCP_URL)"
    # The SDK sends traces to OpenAI whatever the base URL, unless told not to.
    OPENAI_AGENTS_DISABLE_TRACING = "1"
  }
}

state {
  tickets = []
}

tool "create_ticket" {
  description    = "Open a ticket for a device."
  effect         = "write"
  args           = { device = "string", problem = "string" }
  identity       = ["device"]
  reconcile_with = ["find_tickets"]

  simulate {
    insert "tickets" {
      value = "{id: new_id('ticket'), device: args.device, problem: args.problem}"
    }
    result = "last(state.tickets)"
  }
}

tool "find_tickets" {
  description = "List the open tickets for a device."
  effect      = "read"
  args        = { device = "string" }

  simulate {
    result = "{tickets: filter(state.tickets, .device == args.device)}"
  }
}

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
