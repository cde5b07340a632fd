variable "fixture" {
  description = "The built program of ../../mcpfixture."
}

agent "conformance" {
  command = [
    "node", "node_modules/@modelcontextprotocol/conformance/dist/index.js",
    "server", "--url", "$(PREFLIGHT_MCP_URL)", "--scenario", "$(PREFLIGHT_INPUT)",
  ]
}

upstream "fixture" {
  command = [var.fixture]
}

tool "test_simple_text" {
  upstream = "fixture"
  effect   = "read"
}

tool "test_image_content" {
  upstream = "fixture"
  effect   = "read"
}

tool "test_audio_content" {
  upstream = "fixture"
  effect   = "read"
}

tool "test_embedded_resource" {
  upstream = "fixture"
  effect   = "read"
}

tool "test_multiple_content_types" {
  upstream = "fixture"
  effect   = "read"
}

tool "test_error_handling" {
  upstream = "fixture"
  effect   = "read"
}

tool "test_tool_with_progress" {
  upstream      = "fixture"
  upstream_name = "talk"
  effect        = "read"
}

tool "test_tool_with_logging" {
  upstream      = "fixture"
  upstream_name = "talk"
  effect        = "read"
}

tool "json_schema_2020_12_tool" {
  description = "Has a schema that must be listed as it is written."
  effect      = "read"

  input_schema = {
    "$schema"            = "https://json-schema.org/draft/2020-12/schema"
    "$defs"              = { address = { type = "object", properties = { city = { type = "string" } } } }
    type                 = "object"
    properties           = { address = { "$ref" = "#/$defs/address" } }
    additionalProperties = false
  }

  simulate {
    result = "args"
  }
}

# The client also exits 0 when a scenario made no check, or only warned.
invariant "every_check_passed" {
  condition = "stdout matches 'Passed: [1-9][0-9]*/[0-9]+, 0 failed, 0 warnings'"
}

scenario "protocol" {
  category = "happy_path"
  input    = matrix.name

  matrix = {
    name = [
      "server-initialize", "ping", "tools-list", "json-schema-2020-12", "server-sse-multiple-streams", "dns-rebinding-protection",
      "logging-set-level", "resources-list", "prompts-list",
    ]
  }

  expect {
    outcome   = "completed"
    exit_code = 0
  }
}

scenario "call" {
  category = "happy_path"
  input    = "tools-call-${matrix.name}"
  matrix   = { name = ["simple-text", "image", "audio", "embedded-resource", "mixed-content", "error", "with-progress", "with-logging"] }

  expect {
    outcome = "completed"

    # Any refusal by the gateway would satisfy tools-call-error.
    assert "the_fixture_answered" {
      condition = "len(calls) == 1 && (matrix.name == 'error' ? calls[0].code == 'tool_error' : calls[0].status == 200)"
    }
  }
}
