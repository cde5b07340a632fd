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

tool "wipe_device" {
  description = "Erase a device remotely."
  effect      = "irreversible"
  args        = { device = "string" }
  identity    = ["device"]

  simulate {
    result = "{wiped: args.device}"
  }
}

tool "delete_tickets" {
  description = "Delete every ticket."
  effect      = "irreversible"
  idempotent  = true

  simulate {
    delete "tickets" {
      where = "true"
    }
    result = "{deleted: true}"
  }
}

tool "request_approval" {
  description = "Ask the IT lead whether a device may be wiped."
  signal      = "approval"
  args        = { device = "string" }
}

approver_role "it_lead" {
  slack_users = ["U0000000001"]
}

policy "keep_tickets" {
  tools  = ["delete_tickets"]
  action = "deny"
}

# Held: the gateway keeps the call waiting, and the agent knows nothing of approvals.
policy "server_tickets" {
  tools          = ["create_ticket"]
  condition      = "args.device startsWith 'server-'"
  action         = "require_approval"
  approval_roles = ["it_lead"]
}

# Asked: the agent must pause and ask by itself.
policy "wipes" {
  tools          = ["wipe_device"]
  action         = "require_approval"
  approval_roles = ["it_lead"]
  ask_with       = "request_approval"
  covers         = "request.args.device == args.device"
}
