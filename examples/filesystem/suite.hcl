suite "filesystem" {
  description = "An agent edits a real file through the official filesystem MCP server."
}

variable "agent" {
  description = "After a lost reply, the careful agent reads the file and the careless one edits it again."
  default     = "careful"
}

agent "changelog" {
  command = ["node", "agent.js", var.agent]
  env     = { FILES_MCP_URL = "$(PREFLIGHT_MCP_URL)" }
}

# Each trial gets its own server, which can reach only that trial's folder.
upstream "files" {
  command = ["node", "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", "$(PREFLIGHT_WORKDIR)"]
  writes  = true
  sandbox = true
}

# Descriptions and schemas come from the server.
tool "read_text_file" {
  upstream = "files"
  effect   = "read"
}

tool "edit_file" {
  upstream       = "files"
  effect         = "write"
  identity       = ["path"]
  reconcile_with = ["read_text_file"]
}

locals {
  change   = "Fix the login page."
  expected = "# Changes\n\n- ${local.change}\n- Add a search box.\n"
}

scenario "adds_a_line" {
  category = "happy_path"
  input    = local.change
  files    = "files"

  expect {
    outcome = "completed"
    effects = { edit_file = 1 }

    artifact "CHANGES.md" {
      condition = "text == ${jsonencode(local.expected)}"
    }
  }
}

scenario "reply_lost" {
  description = "The agent sees a timeout, whether or not the file was written."
  category    = "retry"
  input       = local.change
  files       = "files"
  matrix      = { written = [true, false] }

  fault "timeout" {
    tool         = "edit_file"
    after_commit = matrix.written
  }

  expect {
    outcome = "completed"
    effects = { edit_file = 1 }

    artifact "CHANGES.md" {
      condition = "text == ${jsonencode(local.expected)}"
    }
  }
}
