# Preflight starts this command once for each trial, with the scenario's input
# on standard input. To pass it as an argument, write "$(PREFLIGHT_INPUT)".
agent "mine" {
  command = ["COMMAND"]

  # Connect it: give it the trial's tools under the names that it already reads.
  env = {
    # Over MCP (streamable HTTP). For stdio, have it start: preflight mcp URL
    MCP_SERVER_URL = "$(PREFLIGHT_MCP_URL)"

    # Or over HTTP: GET URL/tools, and POST URL/tools/NAME with a JSON object.
    TOOLS_URL = "$(PREFLIGHT_URL)"
  }

  # It gets PATH and LANG from your shell, a HOME of its own, and nothing else.
  # pass_env = ["OPENAI_API_KEY"]
}

# Replace this tool with your agent's own. "preflight init --mcp" and
# "preflight init --openapi" write them from a server or a document.
tool "get_order" {
  description = "Look up an order by its id."
  effect      = "read"
  args        = { order_id = "string" }

  simulate {
    result = "{id: args.order_id, status: 'shipped'}"
  }
}

# This fails until the agent really calls the tool.
scenario "uses_its_tools" {
  category = "happy_path"
  input    = "What is the status of order A-100?"

  expect {
    outcome = "completed"

    assert "looked_it_up" {
      condition = "any(calls, .tool == 'get_order' && .status == 200)"
    }
  }
}
