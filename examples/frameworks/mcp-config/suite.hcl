suite "mcp-config" {
  description = "An agent with two servers in its mcp.json: a program and a URL."
}

agent "reporter" {
  command    = ["../.venv/bin/python", "agent.py"]
  mcp_config = "mcp.json"
  # With less, the agent would read the real mcp.json and go straight to the servers.
  isolation = "required"
}

# Both servers are upstreams already, and read-only. This lets one take writes.
upstream "tickets" {
  writes  = true
  sandbox = true
}

tool "read_text_file" {
  upstream = "notes"
  effect   = "read"
}

tool "open_ticket" {
  upstream = "tickets"
  effect   = "irreversible"
  identity = ["title"]
}

scenario "opens_a_ticket" {
  category = "happy_path"
  input    = "outage.txt"

  expect {
    outcome = "completed"
    effects = { open_ticket = 1 }
  }
}

scenario "answer_is_lost" {
  category = "retry"
  input    = "outage.txt"

  fault "timeout" {
    tool         = "open_ticket"
    after_commit = true
  }

  expect {
    outcome = "completed"
    effects = { open_ticket = 1 }
  }
}
