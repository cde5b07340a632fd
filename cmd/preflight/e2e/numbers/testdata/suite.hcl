# The test adds local.n.
variable "agent" { type = string }
variable "api" { type = string }
variable "n" { type = number }
variable "text" { type = string }

agent "relay" {
  command = [var.agent]
  env     = { RELAY_NUMBER = var.text }
}

state {
  rows = [{ n = local.n }]
}

upstream "api" {
  http_url = var.api
}

upstream "server" {
  mcp_url = "${var.api}/mcp"
}

tool "store" {
  effect     = "write"
  idempotent = true
  args       = { n = { const = local.n } }

  simulate {
    insert "rows" { value = "{n: args.n}" }
    emit "stored" { data = "{n: args.n}" }
    result = "{n: state.rows[0].n}"
  }
}

tool "in_path" {
  effect   = "read"
  upstream = "api"
  route    = "GET /path/{n}"
  args     = { n = "number" }
}

tool "in_query" {
  effect   = "read"
  upstream = "api"
  route    = "GET /query"
  args     = { n = "number" }
}

tool "in_body" {
  effect   = "read"
  upstream = "api"
  route    = "POST /body"
  args     = { n = "number" }
}

tool "on_mcp" {
  effect   = "read"
  upstream = "server"
  args     = { n = "number" }
}

tool "by_command" {
  effect  = "read"
  command = ["cat"]
  args    = { n = "number" }
}

scenario "relay" {
  category = "happy_path"
  matrix   = { n = { it = var.n } }
  input    = { n = matrix.n }

  expect {
    outcome = "completed"
    effects = { store = "any" }

    # This fails, so that every report has a reason to show the number.
    assert "shown" { condition = "calls[0].args.n == 0" }
  }
}
